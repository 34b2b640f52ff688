// Reading the draws back from posterior.nc.
#include "runtime/run/draw_store.hpp"
#include "runtime/run/inputs.hpp"
#include "runtime/run/netcdf_file.hpp"
#include "runtime/run/schedule.hpp"

#include <fmt/core.h>
#include <netcdf.h>

#include <array>

namespace bip {
namespace {

// The file holds whole draws, so reading a few entries costs nearly as much as reading many.
constexpr std::size_t values_in_a_slab = 1U << 22U; // 32 MB

class PosteriorDraws final : public DrawTable {
public:
    PosteriorDraws(std::filesystem::path path, std::vector<Variable> variables, std::size_t chains,
                   std::size_t draws)
        : path_(std::move(path)), variables_(std::move(variables)), chains_(chains), draws_(draws) {
        std::erase_if(variables_, [](const Variable& variable) { return variable.size() == 0; });
    }

    std::size_t chains() const override { return chains_; }
    std::size_t entries() const override { return entry_count(variables_); }
    std::size_t draws() const override { return draws_; }

    void read_entries(std::size_t first, std::span<double> out) const override {
        const std::size_t each = chains_ * draws_;
        for (std::size_t entry = first, end = first + out.size() / each; entry < end;) {
            if (entry < slab_first_ || entry >= slab_first_ + slab_width_)
                load(entry, out.size() > each);
            const std::size_t count = std::min(end, slab_first_ + slab_width_) - entry;
            copy_strided(&slab_[entry - slab_first_], 1, slab_width_, count, each,
                         &out[(entry - first) * each], each);
            entry += count;
        }
    }

private:
    // An open file, closed with this.
    struct Opened {
        int id = -1;
        ~Opened() {
            if (id >= 0)
                nc_close(id);
        }
    };

    // Whole rows of one variable, from the one that holds this entry.
    void load(std::size_t entry, bool reads_ahead) const {
        std::size_t index = 0;
        std::size_t within = entry;
        for (; within >= variables_[index].size(); ++index)
            within -= variables_[index].size();
        const Variable& variable = variables_[index];
        const std::size_t rows = variable.axes.empty() ? 1 : variable.axes.front().coordinates.size();
        const std::size_t columns = variable.size() / rows;
        const std::size_t row = within / columns;
        const std::size_t affordable = reads_ahead ? values_in_a_slab / (chains_ * draws_ * columns) : 1;
        const std::array start{0UZ, 0UZ, row, 0UZ};
        const std::array count{chains_, draws_, std::clamp(affordable, 1UZ, rows - row), columns};

        const std::unique_lock lock = lock_netcdf();
        Opened file;
        int group = 0;
        check(nc_open(("." / path_).c_str(), NC_NOWRITE, &file.id));
        check(nc_inq_grp_ncid(file.id, "posterior", &group));
        const int id = find(group, index);
        slab_width_ = 0;
        slab_.resize(chains_ * draws_ * count[2] * columns);
        check(nc_get_vara_double(group, id, start.data(), count.data(), slab_.data()));
        slab_first_ = entry - within % columns;
        slab_width_ = count[2] * columns;
    }

    // The variables follow their coordinates in the order in which they were written.
    int find(int group, std::size_t index) const {
        int count = 0;
        check(nc_inq_nvars(group, &count));
        const int id = count - static_cast<int>(variables_.size() - index);
        int rank = 0;
        check(id < 0 ? NC_ENOTVAR : nc_inq_varndims(group, id, &rank));
        std::vector<int> dimensions(static_cast<std::size_t>(rank));
        check(nc_inq_vardimid(group, id, dimensions.data()));
        std::vector<std::size_t> shape;
        for (const int dimension : dimensions)
            check(nc_inq_dimlen(group, dimension, &shape.emplace_back()));
        std::vector expected{chains_, draws_};
        for (const Axis& axis : variables_[index].axes)
            expected.push_back(axis.coordinates.size());
        if (shape != expected)
            throw std::runtime_error(
                fmt::format("{} does not hold the draws that run.json tells of", path_.string()));
        return id;
    }

    void check(int status) const {
        if (status != NC_NOERR)
            throw std::runtime_error(
                fmt::format("{} is missing or damaged: {}", path_.string(), nc_strerror(status)));
    }

    std::filesystem::path path_;
    std::vector<Variable> variables_;
    std::size_t chains_;
    std::size_t draws_;
    mutable Buffer slab_; // a row for each draw
    mutable std::size_t slab_first_ = 0;
    mutable std::size_t slab_width_ = 0;
};

} // namespace

std::shared_ptr<const DrawTable> posterior_draws(const std::filesystem::path& path,
                                                 std::vector<Variable> variables, std::size_t chains,
                                                 std::size_t draws) {
    return std::make_shared<const PosteriorDraws>(path, std::move(variables), chains, draws);
}

} // namespace bip
