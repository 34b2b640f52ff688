// What rank 0 and the other ranks say to each other. An order carries all that it needs but the job, so the
// other ranks hold no state of a run.
#pragma once

#include "runtime/equations/solver_record.hpp"
#include "runtime/problem.hpp"
#include "runtime/studies/calibration.hpp"

#include <bit>

namespace bip::cluster {

using Message = std::vector<double>;

// A message's first number. `job` and `end` get no reply.
enum class Order { job, start, compare, advance, calibrate, end };

// A reply's first number. After a failure comes its text; otherwise the results.
enum class Reply { done, failed };

struct Job {
    std::string path;
    std::string text;
    std::string hash; // tells whether a rank sees the same data
    std::vector<std::string> assignments;
    SamplingChoices choices;
    std::size_t threads = 1;
    std::vector<std::string> hosts; // that `external` may reach
};

// One rank's chains.
struct Share {
    std::uint64_t seed = 0;
    std::size_t first = 0;
    std::size_t count = 0;
};

// The deliveries of a round, for each of a rank's chains.
struct Parcel {
    std::size_t count = 0;
    std::vector<double> states;
};
using Drawn = std::vector<std::vector<Parcel>>;

// `transfer` lists the parts of each record once, for both directions.
template <typename Stream>
class Parts {
public:
    void all(auto&... parts) { (static_cast<Stream&>(*this).part(parts), ...); }

    template <typename Record>
    void transfer(Record& record) {
        using Plain = std::remove_const_t<Record>;
        if constexpr (std::is_same_v<Plain, Job>)
            all(record.path, record.text, record.hash, record.assignments, record.choices.sampler,
                record.choices.prior_only, record.choices.starts, record.threads, record.hosts);
        else if constexpr (std::is_same_v<Plain, Share>)
            all(record.seed, record.first, record.count);
        else if constexpr (std::is_same_v<Plain, SolverAnswer>)
            all(record.solver, record.input, record.output);
        else if constexpr (std::is_same_v<Plain, Parcel>)
            all(record.count, record.states);
        else if constexpr (std::is_same_v<Plain, studies::Effort>)
            all(record.chains, record.draws, record.threads, record.seed);
        else if constexpr (std::is_same_v<Plain, studies::Replicate>)
            all(record.result, record.failure);
        else if constexpr (std::is_same_v<Plain, Round>)
            all(record.number, record.draws, record.thinning, record.warm_up);
        else
            all(record.carried, record.proposals, record.accepted, record.divergences, record.not_finite);
    }

private:
    friend Stream;
    Parts() = default;
};

template <typename T>
concept Whole = std::is_integral_v<T> || std::is_enum_v<T>;

class Writer : public Parts<Writer> {
public:
    void part(double value) { message.push_back(value); }
    void part(Whole auto value) { part(std::bit_cast<double>(static_cast<std::uint64_t>(value))); }
    void part(const std::optional<std::string>& text) { part(text.value_or("")); }
    template <typename T>
    void part(const T& value)
        requires std::is_class_v<T>
    {
        if constexpr (std::ranges::sized_range<T>) {
            part(value.size());
            for (const auto& item : value)
                part(item);
        } else {
            transfer(value);
        }
    }

    Message message;
};

class Reader : public Parts<Reader> {
public:
    explicit Reader(Message message) : message_(std::move(message)) {}

    void part(double& value) { value = message_.at(next_++); }
    template <Whole T>
    void part(T& value) {
        value = static_cast<T>(std::bit_cast<std::uint64_t>(take<double>()));
    }
    void part(std::optional<std::string>& text) {
        if (auto given = take<std::string>(); !given.empty())
            text = std::move(given);
    }
    template <typename T>
    void part(T& value)
        requires std::is_class_v<T>
    {
        if constexpr (std::ranges::sized_range<T>) {
            value.resize(take<std::size_t>());
            for (auto& item : value)
                part(item);
        } else {
            transfer(value);
        }
    }

    template <typename T>
    T take() {
        T value{};
        part(value);
        return value;
    }

private:
    Message message_;
    std::size_t next_ = 0;
};

Message message_of(const auto&... parts) {
    Writer writer;
    writer.all(parts...);
    return std::move(writer.message);
}

} // namespace bip::cluster
