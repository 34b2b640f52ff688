#include "runtime/run/workers.hpp"

#include <sched.h>

#include <algorithm>
#include <ctime>
#include <utility>

namespace bip {
namespace {

double seconds_on(clockid_t clock) {
    timespec time{};
    clock_gettime(clock, &time);
    return static_cast<double>(time.tv_sec) + 1e-9 * static_cast<double>(time.tv_nsec);
}

} // namespace

void Workers::each(std::size_t count, const Task& task, std::size_t most) {
    const std::size_t invited = std::min({count, most, size_});
    while (threads_.size() + 1 < invited)
        threads_.emplace_back(
            [this, worker = threads_.size() + 1](const std::stop_token& stop) { serve(stop, worker); });

    std::unique_lock lock(mutex_);
    task_ = &task;
    count_ = count;
    invited_ = invited;
    next_ = 0;
    failed_index_ = count;
    if (invited > 1)
        posted_.notify_all();
    work(lock, 0);
    finished_.wait(lock, [&] { return running_ == 0; });
    if (failure_)
        std::rethrow_exception(std::exchange(failure_, nullptr));
}

void Workers::serve(const std::stop_token& stop, std::size_t worker) {
    std::unique_lock lock(mutex_);
    while (posted_.wait(lock, stop, [&] { return next_ < count_ && worker < invited_; })) {
        work(lock, worker);
        finished_.notify_one();
    }
}

void Workers::work(std::unique_lock<std::mutex>& lock, std::size_t worker) {
    while (next_ < count_) {
        const std::size_t index = next_++;
        ++running_;
        lock.unlock();
        std::exception_ptr failure;
        try {
            (*task_)(index, worker);
        } catch (...) {
            failure = std::current_exception();
        }
        lock.lock();
        --running_;
        if (failure && index < failed_index_) {
            failure_ = failure;
            failed_index_ = index;
            next_ = count_;
        }
    }
}

void CpuMeter::measure(const std::function<void()>& call) {
    const double before = seconds_on(CLOCK_THREAD_CPUTIME_ID);
    call();
    seconds_ += seconds_on(CLOCK_THREAD_CPUTIME_ID) - before;
}

std::size_t usable_cores() {
    cpu_set_t cores;
    if (sched_getaffinity(0, sizeof cores, &cores) != 0)
        return std::max(std::thread::hardware_concurrency(), 1U);
    return static_cast<std::size_t>(CPU_COUNT(&cores));
}

double process_cpu_seconds() {
    return seconds_on(CLOCK_PROCESS_CPUTIME_ID);
}

} // namespace bip
