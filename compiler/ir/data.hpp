// Known values: arrays, and the tables that data files hold.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <variant>
#include <vector>

namespace bip {

// A number (rank 0), a vector of `rows` entries (rank 1) or a matrix (rank 2).
struct Shape {
    int rank = 0;
    std::size_t rows = 1;
    std::size_t columns = 1;

    static Shape vector(std::size_t length) { return {1, length, 1}; }
    static Shape matrix(std::size_t rows, std::size_t columns) { return {2, rows, columns}; }
    std::size_t size() const { return rows * columns; }
    friend bool operator==(const Shape&, const Shape&) = default;
};

struct Array {
    Shape shape;
    std::vector<double> values; // row by row
};

struct Data;
using DataRef = std::shared_ptr<const Data>;

struct Numbers {
    Array array;                                   // NaN marks a missing entry
    std::function<std::string(std::size_t)> place; // of an entry: `data.csv, line 5, column "y"`
};

struct Table {
    std::vector<std::pair<std::string, DataRef>> entries;
};

// An entry such as a column of text. It is an error only if the model uses it.
struct Unreadable {
    std::string reason; // with its place
};

struct Data {
    std::variant<Numbers, Table, Unreadable> content;
};

struct DataFile {
    DataRef data;
    std::string checksum;
};

} // namespace bip
