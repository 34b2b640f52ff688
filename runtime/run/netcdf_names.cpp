#include "runtime/run/netcdf_names.hpp"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <cctype>
#include <map>
#include <set>

namespace bip {
namespace {

constexpr std::size_t longest_name = 200; // bytes; netCDF takes 256, and suffixes need room

// netCDF forbids bad UTF-8, slashes, control characters, a space at the end, and punctuation at the start.
std::string legal(const std::string& text) {
    using Json = nlohmann::json;
    std::string name = Json::parse(Json(text).dump(-1, ' ', false, Json::error_handler_t::replace));
    if (name.size() > longest_name) {
        std::size_t end = longest_name;
        while (end > 0 && (static_cast<unsigned char>(name[end]) & 0xC0U) == 0x80U)
            --end;
        name.resize(end);
    }
    std::ranges::replace_if(name, [](unsigned char c) { return c == '/' || c < ' ' || c == 0x7F; }, '_');
    if (name.ends_with(' '))
        name.back() = '_';
    const auto first = static_cast<unsigned char>(name[0]);
    return first >= 0x80 || first == '_' || std::isalnum(first) != 0 ? name : "_" + name;
}

class Names {
public:
    bool take(const std::string& name) { return taken_.insert(name).second; }

    std::string take_like(const std::string& text) {
        const std::string stem = legal(text);
        std::string name = stem;
        for (std::size_t number = 2; !take(name); ++number)
            name = fmt::format("{}_{}", stem, number);
        return name;
    }

    // Fields on one grid share its dimension. A plain index belongs to its variable, as in ArviZ.
    std::string dimension(const std::string& owner, const Axis& axis, std::size_t position,
                          std::span<const std::string> earlier) {
        if (axis.name.empty())
            return take_like(fmt::format("{}_dim_{}", owner, position));
        for (const auto& [name, other] : grids_)
            if (other->name == axis.name && other->coordinates == axis.coordinates &&
                !std::ranges::contains(earlier, name))
                return name;
        std::string name = legal(axis.name);
        if (!take(name))
            name = take_like(fmt::format("{}_{}", owner, axis.name));
        grids_[name] = &axis;
        return name;
    }

private:
    std::set<std::string> taken_{"chain", "draw"};
    std::map<std::string, const Axis*> grids_;
};

} // namespace

std::vector<StoredVariable> stored_variables(std::span<const Variable> variables) {
    Names names;
    std::vector<StoredVariable> result;
    std::size_t entry = 0;
    for (const Variable& variable : variables) {
        if (variable.size() == 0)
            continue;
        const bool keeps_name = legal(variable.name) == variable.name && names.take(variable.name);
        result.push_back({&variable, entry, keeps_name ? variable.name : ""});
        entry += variable.size();
    }
    for (StoredVariable& stored : result)
        if (stored.name.empty())
            stored.name = names.take_like(stored.variable->name);
    for (StoredVariable& stored : result)
        for (const Axis& axis : stored.variable->axes)
            stored.dimensions.push_back(
                names.dimension(stored.name, axis, stored.dimensions.size(), stored.dimensions));
    return result;
}

} // namespace bip
