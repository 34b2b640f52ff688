// Room for a solver's work. A step is immutable and shared, so it keeps one for each thread that runs it.
#pragma once

#include "runtime/operators/matrix.hpp"

#include <cstring>
#include <map>
#include <mutex>
#include <thread>

namespace bip {

// What is left in the room may save work, but must never change a result.
template <typename Room>
class PerThread {
public:
    // The arguments make it, at a thread's first call.
    template <typename... Arguments>
    Room& own(const Arguments&... arguments) const {
        const std::scoped_lock lock(mutex_);
        return rooms_.try_emplace(std::this_thread::get_id(), arguments...).first->second;
    }

private:
    mutable std::mutex mutex_;
    mutable std::map<std::thread::id, Room> rooms_;
};

// The numbers that a kept result was computed from.
class LastInput {
public:
    // Whether these differ, in any bit, from those of the last call.
    bool changes_to(std::span<const double> entries) {
        if (!entries_.empty() && entries.size() == entries_.size() &&
            std::memcmp(entries.data(), entries_.data(), entries.size_bytes()) == 0)
            return false;
        entries_.resize(entries.size());
        std::ranges::copy(entries, entries_.data());
        return true;
    }

private:
    Buffer entries_;
};

} // namespace bip
