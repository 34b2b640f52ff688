// Writing groups of variables in ArviZ's layout.
#pragma once

#include "runtime/operators/matrix.hpp"
#include "runtime/run/netcdf_names.hpp"

#include <filesystem>
#include <map>
#include <mutex>

namespace bip {

// Hold it around calls of the netCDF library.
std::unique_lock<std::mutex> lock_netcdf();

// Failures are thrown as std::runtime_error. Use it on the main thread: on others, HDF5 also prints them.
class NetcdfFile {
public:
    using Attributes = std::map<std::string, std::string>;

    // A group's variables run over chains and draws, unless it has no chains.
    struct Sample {
        std::size_t chains = 0;
        std::size_t draws = 0;
        std::size_t stride = 1; // between the draws' coordinates
    };

    struct Group {
        int id = 0;
        bool is_sampled = false;
        std::vector<StoredVariable> variables;
        std::vector<int> variable_ids;
    };

    // The file and each of its groups get the attributes.
    NetcdfFile(std::filesystem::path path, Attributes attributes);
    NetcdfFile(const NetcdfFile&) = delete;
    NetcdfFile& operator=(const NetcdfFile&) = delete;
    ~NetcdfFile();

    Group add_group(const std::string& name, std::span<const Variable> variables, const Sample& sample);

    // Each row is a draw, and holds the entries of all the group's variables.
    void write(const Group& group, std::size_t chain, std::size_t first_draw, MatrixView rows) const;

    void close();

private:
    void check(int status) const;
    void annotate(int group, int variable, const Attributes& attributes) const;
    int add_dimension(int group, std::string name, std::span<const double> coordinates, bool is_index) const;

    std::filesystem::path path_;
    Attributes attributes_;
    std::optional<int> id_;
};

} // namespace bip
