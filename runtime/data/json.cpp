// Stan's JSON: numbers, nested arrays of them, and objects, which become tables.
#include "grammar/characters.hpp"
#include "runtime/data/arrays.hpp"
#include "runtime/data/cell.hpp"
#include "runtime/data/formats.hpp"
#include "runtime/data/json_outline.hpp"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <cmath>
#include <set>

namespace bip::formats {
namespace {

using Json = nlohmann::json;

constexpr std::size_t deepest_object = 100;
constexpr double missing = std::numeric_limits<double>::quiet_NaN();

// A number, or an array while it is read.
struct OpenArray {
    std::vector<double> values;
    std::size_t depth = 0;
    std::size_t rows = 0; // inner arrays that have ended
    std::size_t columns = 0;
    std::size_t row_start = 0;
    bool has_loose_entries = false;
    std::string fault; // follows the array's name

    void refuse(std::string cause) {
        if (fault.empty())
            fault = std::move(cause);
    }

    void refuse_entry(std::string_view cause) {
        if (!fault.empty())
            return;
        if (depth == 2)
            fault = fmt::format(", row {}, column {}: {}", rows + 1, values.size() - row_start + 1, cause);
        else
            fault = fmt::format("{}: {}", place_in("", {.rank = depth == 0 ? 0 : 1}, values.size()), cause);
    }

    void end_row() {
        const std::size_t length = values.size() - row_start;
        if (rows++ == 0)
            columns = length;
        else if (length != columns)
            refuse(fmt::format(", row {}: its length is {}, but that of row 1 is {}", rows, length, columns));
        row_start = values.size();
    }

    Data finish(const std::string& name, bool is_array) {
        if (rows > 0 && has_loose_entries)
            refuse(": the array mixes numbers and arrays");
        if (!fault.empty())
            return {Unreadable{name + fault}};
        Shape shape;
        if (is_array)
            shape = rows > 0 ? Shape::matrix(rows, columns) : Shape::vector(values.size());
        return {Numbers{{shape, std::move(values)},
                        [name, shape](std::size_t index) { return place_in(name, shape, index); }}};
    }
};

// Receives the parser's events.
class JsonReader {
public:
    JsonReader(std::string name, JsonOutline& outline) : name_(std::move(name)), outline_(&outline) {}

    Data result;
    std::string fault;
    std::optional<std::size_t> fault_offset;

    bool null() { return add(missing); }
    bool boolean(bool value) { return add_other(fmt::format("{} is not a number; write 1 or 0", value)); }
    bool number_integer(Json::number_integer_t value) { return add(static_cast<double>(value)); }
    bool number_unsigned(Json::number_unsigned_t) {
        const std::span<const double> run = outline_->next_run();
        array_.values.append_range(run.first(run.size() - 1));
        return add(run.back());
    }
    bool number_float(double value, const std::string&) { return add(value); }
    bool binary(const Json::binary_t&) { return add_other("binary data is not a number"); }

    bool string(const std::string& text) {
        const Cell cell = cell_of(text);
        if (cell.kind == Cell::Kind::missing || std::isinf(cell.value))
            return add(cell.value);
        return add_other(fmt::format("\"{}\" is text, not a number", excerpt(text)));
    }

    bool start_array(std::size_t) {
        if (++array_.depth > 2)
            array_.refuse(": the array has more than 2 dimensions");
        return true;
    }

    bool end_array() {
        if (--array_.depth == 1)
            array_.end_row();
        return array_.depth > 0 || store(std::exchange(array_, {}).finish(path(), true));
    }

    bool start_object(std::size_t) {
        if (array_.depth > 0) {
            array_.refuse_entry("an object is not a number");
            return true;
        }
        objects_.emplace_back();
        if (objects_.size() > deepest_object)
            fault = fmt::format("{}: objects nest more than {} deep", name_, deepest_object);
        return fault.empty();
    }

    bool key(const std::string& key) {
        if (array_.depth > 0)
            return true;
        objects_.back().table.entries.emplace_back(key, nullptr);
        if (!objects_.back().keys.insert(key).second)
            fault = path() + ": this name is given twice";
        return fault.empty();
    }

    bool end_object() {
        if (array_.depth > 0)
            return true;
        Data table{std::move(objects_.back().table)};
        objects_.pop_back();
        return store(std::move(table));
    }

    bool parse_error(std::size_t bytes_read, const std::string& token, const Json::exception& error) {
        constexpr int number_overflow = 406;
        if (error.id == number_overflow) {
            fault = excerpt(token) + " is too large; numbers end at 1.79e308";
            fault_offset = bytes_read - token.size();
            return false;
        }
        // The library's text is "[…] parse error at …: syntax error while … - CAUSE; last read: …".
        std::string_view cause = error.what();
        if (const std::size_t dash = cause.find(" - "); dash != std::string_view::npos)
            cause.remove_prefix(dash + 3);
        fault = "this is not valid JSON: " + printable(cause.substr(0, cause.find("; last read")));
        fault_offset = bytes_read - 1;
        return false;
    }

private:
    struct OpenObject {
        Table table;
        std::set<std::string> keys;
    };

    std::string path() const {
        std::string path = name_;
        for (const OpenObject& object : objects_)
            path += fmt::format(", \"{}\"", excerpt(object.table.entries.back().first));
        return path;
    }

    bool add(double value) {
        array_.values.push_back(value);
        array_.has_loose_entries = array_.has_loose_entries || array_.depth == 1;
        return array_.depth > 0 || store(std::exchange(array_, {}).finish(path(), false));
    }

    bool add_other(std::string_view cause) {
        array_.refuse_entry(cause);
        return add(missing);
    }

    bool store(Data data) {
        if (objects_.empty())
            result = std::move(data);
        else
            objects_.back().table.entries.back().second = std::make_shared<const Data>(std::move(data));
        return true;
    }

    std::string name_;
    JsonOutline* outline_;
    std::vector<OpenObject> objects_;
    OpenArray array_;
};

} // namespace

Result<Data> read_json(std::string_view bytes, const std::string& name) {
    return text_in(bytes, name).and_then([&](std::string_view text) -> Result<Data> {
        JsonOutline outline(text);
        JsonReader reader(name, outline);
        if (Json::sax_parse(outline.text(), &reader))
            return std::move(reader.result);
        if (!reader.fault_offset)
            return refusal(reader.fault);
        const auto offset = static_cast<std::uint32_t>(outline.original_offset(*reader.fault_offset));
        const Position position = position_of({name, std::string(text)}, offset);
        return refusal(
            fmt::format("{}, line {}, column {}: {}", name, position.line, position.column, reader.fault));
    });
}

} // namespace bip::formats
