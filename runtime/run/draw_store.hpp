// The saved entries of the kept draws. All but each chain's last few are in a scratch file, so memory does
// not grow with their number.
#pragma once

#include "runtime/operators/matrix.hpp"
#include "runtime/run/draw_table.hpp"
#include "runtime/run/file.hpp"

#include <functional>

namespace bip {

// Draws lie in blocks, entry by entry, so that reading all the draws of a few entries touches little else.
// Threads may work on different chains at once, or all read entries.
class DrawStore final : public DrawTable {
public:
    // The file at `scratch` is deleted as soon as it is open.
    DrawStore(const std::filesystem::path& scratch, std::size_t chains, std::size_t entries);

    std::size_t chains() const override { return tails_.size(); }
    std::size_t entries() const override { return entries_; }
    std::size_t draws() const override { return counts_.front(); } // between rounds, the same for every chain

    void append(std::size_t chain, std::span<const double> rows, std::size_t count);
    // Keeps the second draw, the fourth, and so on.
    void halve(std::size_t chain);

    void read_entries(std::size_t first, std::span<double> out) const override;

    // Empties the store a block at a time, last first, so that its copy can take the space that it gives up.
    // A view has a row for each draw.
    void drain(const std::function<void(std::size_t chain, std::size_t first_draw, MatrixView)>& visit);

private:
    std::uint64_t offset_of(std::size_t chain, std::size_t block) const;
    void append(std::size_t chain, const double* values, std::size_t count, std::size_t draw_step,
                std::size_t entry_step);

    File file_;
    std::size_t entries_;
    std::size_t block_; // draws in a block
    std::vector<std::size_t> counts_;
    std::vector<Buffer> tails_; // each chain's unfinished block
};

// out[i · out_stride + j] = in[i · outer_step + j · inner_step], in tiles that stay in the cache.
void copy_strided(const double* in, std::size_t outer_step, std::size_t inner_step, std::size_t rows,
                  std::size_t columns, double* out, std::size_t out_stride);

} // namespace bip
