// Writes data of varying size into the numbers that a chain carries, and reads them back in the same order.
#pragma once

#include <span>
#include <utility>
#include <vector>

namespace bip {

// Removes the first so many, and returns them.
template <typename Number>
std::span<Number> take_front(std::span<Number>& numbers, std::size_t count) {
    return std::exchange(numbers, numbers.subspan(count)).first(count);
}

class Packer {
public:
    // It appends.
    explicit Packer(std::vector<double>& out) : out_(&out) {}

    void number(double value) { out_->push_back(value); }
    void count(std::size_t value) { number(static_cast<double>(value)); }
    void list(std::span<const double> values) {
        count(values.size());
        out_->append_range(values);
    }

private:
    std::vector<double>* out_;
};

class Unpacker {
public:
    explicit Unpacker(std::span<const double> packed) : rest_(packed) {}

    double number() { return take_front(rest_, 1).front(); }
    std::size_t count() { return static_cast<std::size_t>(number()); }
    std::span<const double> list() { return take_front(rest_, count()); }
    std::span<const double> rest() const { return rest_; }

private:
    std::span<const double> rest_;
};

} // namespace bip
