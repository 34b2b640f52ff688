// A pool of threads that lasts for a run, and a meter of the CPU time that they spend.
#pragma once

#include <atomic>
#include <condition_variable>
#include <exception>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

namespace bip {

class Workers {
public:
    using Task = std::function<void(std::size_t index, std::size_t worker)>;

    // The caller's thread is worker 0. The others start when there is first work for them.
    explicit Workers(std::size_t threads) : size_(std::max(threads, 1UZ)) {}

    std::size_t size() const { return size_; }

    // Does tasks 0 to count − 1 on workers numbered below `most`, and waits for them. A failure cancels the
    // tasks not yet begun; that of the lowest index is thrown, so it is the same on any number of threads.
    void each(std::size_t count, const Task& task, std::size_t most = -1UZ);

private:
    void serve(const std::stop_token& stop, std::size_t worker);
    void work(std::unique_lock<std::mutex>& lock, std::size_t worker);

    std::size_t size_;
    std::mutex mutex_;
    std::condition_variable_any posted_;
    std::condition_variable finished_;
    const Task* task_ = nullptr;
    std::size_t count_ = 0;
    std::size_t invited_ = 0;
    std::size_t next_ = 0;
    std::size_t running_ = 0;
    std::size_t failed_index_ = 0;
    std::exception_ptr failure_;
    std::vector<std::jthread> threads_; // last, so that they end before what they use
};

// Adds up the CPU time of calls, on whichever threads they are made.
class CpuMeter {
public:
    void measure(const std::function<void()>& call);
    void add(double seconds) { seconds_ += seconds; }
    double seconds() const { return seconds_; }

private:
    std::atomic<double> seconds_ = 0;
};

double process_cpu_seconds();

// Those that this process may run on, as a batch system or `taskset` has left them.
std::size_t usable_cores();

} // namespace bip
