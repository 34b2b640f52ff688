// MATLAB's .mat files, of levels 4, 5 (which MATLAB 6 and 7 write) and 7.3.
#include "grammar/characters.hpp"
#include "runtime/data/arrays.hpp"
#include "runtime/data/formats.hpp"
#include "runtime/data/matlab_frames.hpp"

#include <H5Epublic.h>
#include <fmt/core.h>
#include <matio.h>

#include <algorithm>

namespace bip::formats {
namespace {

using Variable = std::unique_ptr<matvar_t, decltype(&Mat_VarFree)>;

// matio tells of most faults only through a handler, which takes no context.
thread_local bool complained = false;

std::span<const std::size_t> lengths_of(const matvar_t& variable) {
    return {variable.dims, variable.dims ? static_cast<std::size_t>(variable.rank) : 0};
}

double size_of(const matvar_t& variable) {
    return std::ranges::fold_left(lengths_of(variable), 1.0, [](double size, std::size_t length) {
        return size * static_cast<double>(length);
    });
}

// A struct's fields, or a cell array's cells. Some may be null.
std::span<matvar_t* const> parts_of(const matvar_t& variable) {
    if ((variable.class_type != MAT_C_STRUCT && variable.class_type != MAT_C_CELL) ||
        variable.data == nullptr)
        return {};
    return {static_cast<matvar_t* const*>(variable.data), variable.nbytes / sizeof(matvar_t*)};
}

// Before its data are read. A sparse matrix's entries are not yet counted, but its columns are.
double numbers_in(const matvar_t& variable) {
    if (variable.class_type == MAT_C_SPARSE)
        return variable.rank == 2 ? static_cast<double>(variable.dims[1]) : 0;
    double count = size_of(variable);
    for (const matvar_t* part : parts_of(variable))
        count += part ? numbers_in(*part) : 0;
    return count;
}

std::optional<Unreadable> misfit_of(const matvar_t& variable, const std::string& name) {
    if (variable.class_type == MAT_C_CHAR)
        return Unreadable{name + " holds text, not numbers"};
    if (variable.class_type == MAT_C_CELL)
        return Unreadable{name + " is a cell array: save its numbers as a matrix (`cell2mat`) or a struct"};
    if (variable.class_type == MAT_C_STRUCT && size_of(variable) != 1)
        return Unreadable{name + " is an array of structs: save one struct of arrays"};
    if (variable.class_type == MAT_C_STRUCT)
        return std::nullopt;
    if (variable.class_type < MAT_C_SPARSE || variable.class_type > MAT_C_UINT64 ||
        lengths_of(variable).size() < 2)
        return Unreadable{
            name + " is empty, or an object such as a table or a string: save its numbers as a matrix"};
    if (variable.isComplex != 0)
        return complex_numbers(name);
    if (variable.class_type == MAT_C_SPARSE && variable.rank == 2)
        return sparse_misfit(variable.dims[0], variable.dims[1], name);
    return misfit(lengths_of(variable), name);
}

// Nothing if the numbers are not there.
std::optional<std::vector<double>> values_of(const void* data, std::size_t count, matio_types type) {
    Storage storage{Storage::Kind::unsigned_integer, Mat_SizeOf(type)};
    if (type == MAT_T_DOUBLE || type == MAT_T_SINGLE)
        storage.kind = Storage::Kind::real;
    else if (type == MAT_T_INT8 || type == MAT_T_INT16 || type == MAT_T_INT32 || type == MAT_T_INT64)
        storage.kind = Storage::Kind::signed_integer;
    if (count > 0 && (data == nullptr || !storage.is_known()))
        return std::nullopt;
    std::vector<double> values(count);
    if (count > 0)
        decode(static_cast<const char*>(data), storage.bytes, storage, values);
    return values;
}

// It is stored column by column.
std::optional<std::vector<SparseEntry>> entries_of(const matvar_t& variable) {
    const auto* sparse = static_cast<const mat_sparse_t*>(variable.data);
    if (sparse == nullptr || sparse->jc == nullptr || sparse->njc != variable.dims[1] + 1)
        return std::nullopt;
    const std::span starts(sparse->jc, sparse->njc);
    if (!std::ranges::is_sorted(starts) || starts.back() > std::min(sparse->nir, sparse->ndata))
        return std::nullopt;
    const std::optional<std::vector<double>> values =
        values_of(sparse->data, starts.back(), variable.data_type);
    if (!values)
        return std::nullopt;
    std::vector<SparseEntry> entries;
    entries.reserve(values->size() + 1);
    for (std::size_t column = 0; column + 1 < starts.size(); ++column) {
        for (std::size_t i = starts[column]; i < starts[column + 1]; ++i) {
            if (sparse->ir[i] >= variable.dims[0])
                return std::nullopt;
            entries.push_back({sparse->ir[i], column, (*values)[i]});
        }
    }
    return entries;
}

Data data_of(matvar_t& variable, const std::string& name) {
    if (std::optional<Unreadable> why = misfit_of(variable, name))
        return {*std::move(why)};
    if (variable.class_type == MAT_C_STRUCT) {
        Table table;
        for (matvar_t* field : parts_of(variable))
            if (field != nullptr && field->name != nullptr)
                table.entries.emplace_back(
                    field->name, std::make_shared<const Data>(data_of(
                                     *field, fmt::format("{}, field \"{}\"", name, excerpt(field->name)))));
        return {std::move(table)};
    }
    const Shape shape = squeezed(variable.dims[0], variable.dims[1]);
    if (variable.class_type == MAT_C_SPARSE) {
        if (auto entries = entries_of(variable))
            return sparse_matrix_data(variable.dims[0], variable.dims[1], *std::move(entries), name);
    } else if (variable.nbytes == shape.size() * Mat_SizeOf(variable.data_type)) {
        if (auto values = values_of(variable.data, shape.size(), variable.data_type))
            return array_data(shape, *std::move(values), true, name);
    }
    return {Unreadable{name + " is damaged"}};
}

Data read_variable(mat_t* file, matvar_t& variable, Allowance& allowance, const std::string& name) {
    const auto count = static_cast<std::size_t>(std::min(numbers_in(variable), 1e18));
    std::optional<Unreadable> why = misfit_of(variable, name);
    if (!why)
        why = allowance.take({&count, 1}, name);
    if (why)
        return {*std::move(why)};
    complained = false;
    if (Mat_VarReadDataAll(file, &variable) != 0 || complained)
        return {Unreadable{name + " is damaged, or holds an object such as a table or a string"}};
    return data_of(variable, name);
}

} // namespace

Result<Data> read_matlab(const std::filesystem::path& path, std::string_view bytes, const std::string& name) {
    if (const Result<void> whole = check_matlab_frames(bytes, name); !whole)
        return std::unexpected(whole.error());
    // Level 7.3 is HDF5, which netCDF uses too. Its handler at exit must be declined before its first use.
    H5dont_atexit();
    Mat_LogInitFunc("bip", [](int, char*) { complained = true; });
    H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr);

    const std::unique_ptr<mat_t, decltype(&Mat_Close)> file(Mat_Open(path.c_str(), MAT_ACC_RDONLY),
                                                            Mat_Close);
    Allowance allowance;
    Table table;
    while (file) {
        const Variable variable(Mat_VarReadNextInfo(file.get()), Mat_VarFree);
        if (!variable)
            break;
        if (variable->name == nullptr || *variable->name == '\0')
            continue;
        const std::string place = fmt::format("{}, variable \"{}\"", name, excerpt(variable->name));
        table.entries.emplace_back(variable->name, std::make_shared<const Data>(read_variable(
                                                       file.get(), *variable, allowance, place)));
    }
    if (table.entries.empty())
        return refusal(name + " is not a MAT-file with variables, or is damaged",
                       "in MATLAB or Octave, write it with `save -v7`");
    return Data{std::move(table)};
}

} // namespace bip::formats
