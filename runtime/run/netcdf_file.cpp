#include "runtime/run/netcdf_file.hpp"

#include "runtime/run/draw_store.hpp"

#include <H5public.h>
#include <fmt/core.h>
#include <netcdf.h>

#include <cerrno>
#include <cmath>
#include <mutex>
#include <utility>

namespace bip {
namespace {

constexpr std::size_t values_in_a_write = 1U << 16U;

std::vector<double> counting(std::size_t count, std::size_t stride) {
    std::vector<double> values(count);
    for (std::size_t i = 0; i < count; ++i)
        values[i] = static_cast<double>(i * stride);
    return values;
}

bool is_plain_index(const Axis& axis) {
    return axis.name.empty() && std::ranges::all_of(axis.coordinates, [](double value) {
               return value == std::round(value) && std::abs(value) < 0x1p53;
           });
}

// netCDF normalises Unicode, which can make two distinct names equal.
int define_uniquely(std::string& name, const std::function<int()>& define) {
    int status = define();
    for (; status == NC_ENAMEINUSE; status = define())
        name += '_';
    return status;
}

} // namespace

std::unique_lock<std::mutex> lock_netcdf() {
    static std::mutex library; // it is not thread-safe, even between files
    return std::unique_lock(library);
}

NetcdfFile::NetcdfFile(std::filesystem::path path, Attributes attributes)
    : path_(std::move(path)), attributes_(std::move(attributes)) {
    const std::unique_lock lock = lock_netcdf();
    H5dont_atexit(); // HDF5's handler crashes on a file that a full disk kept from closing
    int id = 0;
    errno = 0;
    // "./" keeps a relative path from being read as a URL.
    check(nc_create(("." / path_).c_str(), NC_NETCDF4, &id));
    id_ = id;
}

NetcdfFile::~NetcdfFile() {
    const std::unique_lock lock = lock_netcdf();
    if (id_)
        nc_close(*id_);
}

void NetcdfFile::close() {
    const std::unique_lock lock = lock_netcdf();
    errno = 0;
    annotate(*id_, NC_GLOBAL, attributes_);
    check(nc_close(*std::exchange(id_, std::nullopt)));
}

// The library reports every fault of the disk as "HDF error", and leaves the cause in errno.
void NetcdfFile::check(int status) const {
    if (status == NC_NOERR)
        return;
    const int cause = errno;
    const bool from_disk = cause == ENOSPC || cause == EDQUOT || cause == EFBIG || cause == EIO;
    throw std::runtime_error(
        fmt::format("cannot write {}: {}", path_.string(),
                    from_disk ? std::generic_category().message(cause) : nc_strerror(status)));
}

void NetcdfFile::annotate(int group, int variable, const Attributes& attributes) const {
    for (const auto& [name, text] : attributes)
        check(nc_put_att_text(group, variable, name.c_str(), text.size(), text.data()));
}

int NetcdfFile::add_dimension(int group, std::string name, std::span<const double> coordinates,
                              bool is_index) const {
    int dimension = 0;
    int variable = 0;
    check(define_uniquely(name,
                          [&] { return nc_def_dim(group, name.c_str(), coordinates.size(), &dimension); }));
    check(nc_def_var(group, name.c_str(), is_index ? NC_INT64 : NC_DOUBLE, 1, &dimension, &variable));
    check(nc_put_var_double(group, variable, coordinates.data()));
    return dimension;
}

NetcdfFile::Group NetcdfFile::add_group(const std::string& name, std::span<const Variable> variables,
                                        const Sample& sample) {
    const std::unique_lock lock = lock_netcdf();
    errno = 0;
    Group group{.is_sampled = sample.chains > 0, .variables = stored_variables(variables)};
    check(nc_def_grp(*id_, name.c_str(), &group.id));
    annotate(group.id, NC_GLOBAL, attributes_);
    std::vector<int> leading;
    if (group.is_sampled)
        leading = {add_dimension(group.id, "chain", counting(sample.chains, 1), true),
                   add_dimension(group.id, "draw", counting(sample.draws, sample.stride), true)};

    std::map<std::string, int> dimensions;
    for (const StoredVariable& stored : group.variables) {
        for (std::size_t i = 0; i < stored.dimensions.size(); ++i) {
            const Axis& axis = stored.variable->axes[i];
            if (!dimensions.contains(stored.dimensions[i]))
                dimensions[stored.dimensions[i]] =
                    add_dimension(group.id, stored.dimensions[i], axis.coordinates, is_plain_index(axis));
        }
    }
    for (StoredVariable& stored : group.variables) {
        std::vector<int> shape = leading;
        for (const std::string& dimension : stored.dimensions)
            shape.push_back(dimensions[dimension]);
        int& id = group.variable_ids.emplace_back();
        check(define_uniquely(stored.name, [&] {
            return nc_def_var(group.id, stored.name.c_str(), NC_DOUBLE, static_cast<int>(shape.size()),
                              shape.data(), &id);
        }));
        check(nc_def_var_fill(group.id, id, NC_NOFILL, nullptr));
        if (stored.name != stored.variable->name)
            annotate(group.id, id, {{"long_name", stored.variable->name}});
    }
    return group;
}

void NetcdfFile::write(const Group& group, std::size_t chain, std::size_t first_draw, MatrixView rows) const {
    const std::size_t draw_step = rows.flipped ? 1 : rows.stride;
    const std::size_t entry_step = rows.flipped ? rows.stride : 1;
    Buffer values;
    for (std::size_t index = 0; index < group.variables.size(); ++index) {
        const StoredVariable& stored = group.variables[index];
        const std::size_t size = stored.variable->size();
        const std::size_t batch = std::max(values_in_a_write / size, 8UZ);
        for (std::size_t done = 0; done < rows.rows; done += batch) {
            const std::size_t draws = std::min(batch, rows.rows - done);
            values.resize(draws * size);
            copy_strided(rows.data + done * draw_step + stored.first_entry * entry_step, draw_step,
                         entry_step, draws, size, values.data(), size);
            std::vector<std::size_t> start{chain, first_draw + done};
            std::vector<std::size_t> count{1, draws};
            for (const Axis& axis : stored.variable->axes) {
                start.push_back(0);
                count.push_back(axis.coordinates.size());
            }
            const std::size_t skipped = group.is_sampled ? 0 : 2;
            const std::unique_lock lock = lock_netcdf();
            errno = 0;
            check(nc_put_vara_double(group.id, group.variable_ids[index], start.data() + skipped,
                                     count.data() + skipped, values.data()));
        }
    }
}

} // namespace bip
