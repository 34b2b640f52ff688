// The kept draws of a run's saved entries, wherever they lie.
#pragma once

#include <span>

namespace bip {

class DrawTable {
public:
    virtual ~DrawTable() = default;

    virtual std::size_t chains() const = 0;
    virtual std::size_t entries() const = 0;
    virtual std::size_t draws() const = 0; // of each chain

    // For each entry from `first` in turn, its chains one after another; as many entries as fill `out`.
    virtual void read_entries(std::size_t first, std::span<double> out) const = 0;
};

} // namespace bip
