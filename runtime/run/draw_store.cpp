#include "runtime/run/draw_store.hpp"

#include <bit>
#include <utility>

namespace bip {
namespace {

constexpr std::size_t values_in_tails = 1U << 21U; // 16 MB

} // namespace

void copy_strided(const double* in, std::size_t outer_step, std::size_t inner_step, std::size_t rows,
                  std::size_t columns, double* out, std::size_t out_stride) {
    constexpr std::size_t tile = 32;
    for (std::size_t top = 0; top < rows; top += tile)
        for (std::size_t left = 0; left < columns; left += tile)
            for (std::size_t i = top; i < std::min(top + tile, rows); ++i)
                for (std::size_t j = left; j < std::min(left + tile, columns); ++j)
                    out[i * out_stride + j] = in[i * outer_step + j * inner_step];
}

DrawStore::DrawStore(const std::filesystem::path& scratch, std::size_t chains, std::size_t entries)
    : file_(scratch, File::Mode::write), entries_(entries),
      block_(std::bit_floor(std::clamp(values_in_tails / std::max(chains * entries, 1UZ), 8UZ, 256UZ))),
      counts_(chains), tails_(chains, Buffer(block_ * entries)) {
    std::filesystem::remove(scratch);
}

std::uint64_t DrawStore::offset_of(std::size_t chain, std::size_t block) const {
    return (block * chains() + chain) * block_ * entries_ * sizeof(double);
}

void DrawStore::append(std::size_t chain, std::span<const double> rows, std::size_t count) {
    append(chain, rows.data(), count, entries_, 1);
}

void DrawStore::append(std::size_t chain, const double* values, std::size_t count, std::size_t draw_step,
                       std::size_t entry_step) {
    Buffer& tail = tails_[chain];
    for (std::size_t done = 0; done < count;) {
        const std::size_t filled = counts_[chain] % block_;
        const std::size_t taken = std::min(count - done, block_ - filled);
        copy_strided(values + done * draw_step, entry_step, draw_step, entries_, taken, tail.data() + filled,
                     block_);
        if (filled + taken == block_)
            file_.write(offset_of(chain, counts_[chain] / block_), std::as_bytes(std::span(tail)));
        counts_[chain] += taken;
        done += taken;
    }
}

// In place: a block is overwritten only after it has been read.
void DrawStore::halve(std::size_t chain) {
    const std::size_t count = std::exchange(counts_[chain], 0);
    const Buffer tail = tails_[chain];
    Buffer block(tail.size());
    for (std::size_t index = 0; index < count / block_; ++index) {
        file_.read(offset_of(chain, index), std::as_writable_bytes(std::span(block)));
        append(chain, block.data() + 1, block_ / 2, 2, block_);
    }
    append(chain, tail.data() + 1, count % block_ / 2, 2, block_);
}

void DrawStore::read_entries(std::size_t first, std::span<double> out) const {
    const std::size_t each = chains() * draws();
    const std::size_t width = out.size() / each;
    Buffer part(width * block_);
    for (std::size_t chain = 0; chain < chains(); ++chain) {
        for (std::size_t start = 0; start < draws(); start += block_) {
            const std::size_t count = std::min(block_, draws() - start);
            if (count == block_)
                file_.read(offset_of(chain, start / block_) + first * block_ * sizeof(double),
                           std::as_writable_bytes(std::span(part)));
            const double* values = count == block_ ? part.data() : &tails_[chain][first * block_];
            for (std::size_t entry = 0; entry < width; ++entry)
                std::copy_n(values + entry * block_, count, &out[entry * each + chain * draws() + start]);
        }
    }
}

void DrawStore::drain(const std::function<void(std::size_t, std::size_t, MatrixView)>& visit) {
    const std::size_t blocks = draws() / block_;
    for (std::size_t chain = 0; chain < chains(); ++chain)
        visit(chain, blocks * block_, {tails_[chain].data(), draws() % block_, entries_, block_, true});
    Buffer& block = tails_.front();
    for (std::size_t index = blocks; index-- > 0;) {
        for (std::size_t chain = 0; chain < chains(); ++chain) {
            file_.read(offset_of(chain, index), std::as_writable_bytes(std::span(block)));
            visit(chain, index * block_, {block.data(), block_, entries_, block_, true});
        }
        file_.truncate(offset_of(0, index));
    }
    std::ranges::fill(counts_, 0);
}

} // namespace bip
