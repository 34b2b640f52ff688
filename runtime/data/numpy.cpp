// NumPy's .npy, and the zip archive of them, .npz.
#include "grammar/characters.hpp"
#include "runtime/data/arrays.hpp"
#include "runtime/data/formats.hpp"

#include <fmt/core.h>
#include <zip.h>

#include <bit>
#include <charconv>

namespace bip::formats {
namespace {

constexpr std::string_view magic = "\x93NUMPY";

// Gives the next `count` bytes, or fewer at the end. They last until the next call.
using ByteSource = std::function<std::string_view(std::size_t count)>;

// A plain array has one field, with no name.
struct Field {
    std::string name;
    std::string type; // such as "<f8"
    std::size_t offset = 0;

    char letter() const { return type.size() > 1 ? type[1] : '?'; }

    Storage storage() const {
        std::uint32_t count = 0;
        if (type.size() > 2)
            std::from_chars(type.data() + 2, type.data() + type.size(), count);
        Storage stored{Storage::Kind::unsigned_integer, count * (letter() == 'U' ? 4UZ : 1UZ),
                       type.starts_with(std::endian::native == std::endian::little ? '>' : '<')};
        if (letter() == 'f' || letter() == 'i')
            stored.kind = letter() == 'f' ? Storage::Kind::real : Storage::Kind::signed_integer;
        return stored;
    }

    std::optional<Unreadable> misfit(const std::string& place) const {
        if (std::string_view("fiub").contains(letter()) && storage().is_known())
            return std::nullopt;
        if (letter() == 'c')
            return complex_numbers(place);
        if (letter() == 'U' || letter() == 'S')
            return Unreadable{place + " holds text, not numbers"};
        return Unreadable{
            fmt::format("{} has the type '{}', which cannot be read: save it with `astype(float)`", place,
                        excerpt(type))};
    }
};

// The header is a Python dictionary: {'descr': '<f8', 'fortran_order': False, 'shape': (3, 4), }.
class Header {
public:
    std::vector<Field> fields;
    bool records = false;
    std::size_t record_bytes = 0;
    bool by_columns = false;
    std::vector<std::size_t> lengths;

    bool parse(std::string_view text) {
        rest_ = text;
        int keys = 0;
        for (bool whole = takes("{"); !takes("}"); takes(","), ++keys) {
            const std::optional<std::string> key = quoted();
            if (!whole || !key || !takes(":"))
                return false;
            if (key == "fortran_order")
                by_columns = takes("True");
            whole = (key == "descr" && parse_type()) || (key == "shape" && parse_lengths()) ||
                    (key == "fortran_order" && (by_columns || takes("False")));
            if (!whole)
                return false;
        }
        return keys == 3 && !fields.empty();
    }

private:
    bool takes(std::string_view token) {
        rest_.remove_prefix(std::min(rest_.find_first_not_of(' '), rest_.size()));
        if (!rest_.starts_with(token))
            return false;
        rest_.remove_prefix(token.size());
        return true;
    }

    std::optional<std::string> quoted() {
        const char mark = takes("'") ? '\'' : '"';
        if ((mark == '"' && !takes("\"")) || !rest_.contains(mark))
            return std::nullopt;
        std::string contents(rest_.substr(0, rest_.find(mark)));
        rest_.remove_prefix(contents.size() + 1);
        return contents;
    }

    bool add_field(std::optional<std::string> name) {
        std::optional<std::string> type = quoted();
        if (!name || !type)
            return false;
        fields.push_back({*std::move(name), *std::move(type), record_bytes});
        record_bytes += fields.back().storage().bytes;
        return true;
    }

    // A list of (name, type) makes records.
    bool parse_type() {
        records = takes("[");
        if (!records)
            return add_field("");
        for (; !takes("]"); takes(",")) {
            std::optional<std::string> name = takes("(") ? quoted() : std::nullopt;
            if (!takes(",") || !add_field(std::move(name)) || !takes(")"))
                return false;
        }
        return true;
    }

    bool parse_lengths() {
        if (!takes("("))
            return false;
        for (; !takes(")"); takes(",")) {
            const auto [end, error] = std::from_chars(rest_.begin(), rest_.end(), lengths.emplace_back());
            if (error != std::errc())
                return false;
            rest_ = {end, rest_.end()};
            takes("L");
        }
        return true;
    }

    std::string_view rest_;
};

std::optional<Header> header_of(const ByteSource& next) {
    constexpr double longest = 1 << 20;
    const std::string_view version = next(2);
    const Storage storage{Storage::Kind::unsigned_integer, version.starts_with('\1') ? 2UZ : 4UZ,
                          std::endian::native != std::endian::little};
    const std::string_view digits = next(storage.bytes);
    double length = 0;
    if (digits.size() == storage.bytes)
        decode(&digits.front(), 0, storage, {&length, 1});
    Header header;
    if (length > longest || !header.parse(next(static_cast<std::size_t>(length))))
        return std::nullopt;
    return header;
}

Data field_data(const Header& header, const Field& field, std::string_view bytes, Shape shape,
                const std::string& name) {
    if (std::optional<Unreadable> why = field.misfit(name))
        return {*std::move(why)};
    std::vector<double> values(shape.size());
    decode(bytes.data() + field.offset, header.record_bytes, field.storage(), values);
    return array_data(shape, std::move(values), header.by_columns, name);
}

Data array_from(const ByteSource& next, Allowance& allowance, const std::string& name) {
    if (next(magic.size()) != magic)
        return {Unreadable{name + " is not in NumPy's .npy format"}};
    const std::optional<Header> header = header_of(next);
    if (!header)
        return {Unreadable{name + " has a damaged header, or records that hold arrays or records"}};
    std::vector<std::size_t> lengths = header->lengths;
    std::optional<Unreadable> why = misfit(lengths, name);
    // Python's objects are pickled, and then so is all the rest.
    for (const Field& field : header->fields)
        if (!why && (!header->records || field.storage().bytes == 0 || field.letter() == 'O'))
            why = field.misfit(name);
    lengths.push_back(std::max(header->fields.size(), header->record_bytes / sizeof(double)));
    if (!why)
        why = allowance.take(lengths, name);
    if (why)
        return {*std::move(why)};

    const int rank = static_cast<int>(header->lengths.size());
    const Shape shape{rank, rank > 0 ? lengths[0] : 1, rank > 1 ? lengths[1] : 1};
    const std::size_t wanted = shape.size() * header->record_bytes;
    // One byte more makes an archive check its sum.
    const std::string_view bytes = next(wanted + 1);
    if (bytes.size() < wanted)
        return {Unreadable{name + " is damaged, or cut short"}};
    if (!header->records)
        return field_data(*header, header->fields.front(), bytes, shape, name);
    Table table;
    for (const Field& field : header->fields)
        if (!field.name.empty())
            table.entries.emplace_back(
                field.name, std::make_shared<const Data>(
                                field_data(*header, field, bytes, shape,
                                           fmt::format("{}, field \"{}\"", name, excerpt(field.name)))));
    return {std::move(table)};
}

Data member_of(zip_t* archive, zip_uint64_t index, Allowance& allowance, const std::string& name) {
    const std::unique_ptr<zip_file_t, decltype(&zip_fclose)> member(zip_fopen_index(archive, index, 0),
                                                                    zip_fclose);
    if (!member)
        return {Unreadable{fmt::format("{} cannot be unpacked: {}", name, zip_strerror(archive))}};
    std::string buffer;
    const auto next = [&](std::size_t count) {
        buffer.resize_and_overwrite(count, [&](char* bytes, std::size_t) {
            std::size_t done = 0;
            zip_int64_t more = 1;
            while (done < count && (more = zip_fread(member.get(), bytes + done, count - done)) > 0)
                done += static_cast<std::size_t>(more);
            return more < 0 ? 0 : done;
        });
        return std::string_view(buffer);
    };
    return array_from(next, allowance, name);
}

} // namespace

Result<Data> read_npy(std::string_view bytes, const std::string& name) {
    const auto next = [&](std::size_t count) {
        const std::string_view part = bytes.substr(0, count);
        bytes.remove_prefix(part.size());
        return part;
    };
    Allowance allowance;
    return array_from(next, allowance, name);
}

Result<Data> read_npz(std::string_view bytes, const std::string& name) {
    zip_source_t* const source = zip_source_buffer_create(bytes.data(), bytes.size(), 0, nullptr);
    const std::unique_ptr<zip_t, decltype(&zip_discard)> archive(
        zip_open_from_source(source, ZIP_RDONLY, nullptr), zip_discard);
    if (!archive)
        zip_source_free(source);
    const auto count = archive ? static_cast<zip_uint64_t>(zip_get_num_entries(archive.get(), 0)) : 0;
    if (count == 0)
        return refusal(name + " is not a zip archive of arrays, or is cut short");
    Allowance allowance;
    Table table;
    for (zip_uint64_t index = 0; index < count; ++index) {
        const char* const stored = zip_get_name(archive.get(), index, 0);
        std::string key = stored ? stored : "";
        if (key.ends_with(".npy"))
            key.resize(key.size() - 4);
        const std::string place = fmt::format("{}, array \"{}\"", name, excerpt(key));
        table.entries.emplace_back(
            key, std::make_shared<const Data>(member_of(archive.get(), index, allowance, place)));
    }
    return Data{std::move(table)};
}

} // namespace bip::formats
