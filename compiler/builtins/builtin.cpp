#include "compiler/builtins/builtin.hpp"

#include "compiler/builtins/families.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

namespace bip {
namespace {

struct BuiltinTable {
    std::vector<Builtin> builtins;
    std::size_t first_space = 0;
    std::map<std::string_view, const Builtin*> by_name;

    void add(std::string_view title, Family family, bool laws = false) {
        for (Builtin& builtin : family) {
            builtin.family = title;
            builtin.is_law = laws;
            builtins.push_back(std::move(builtin));
        }
    }

    BuiltinTable() {
        add("Operators", arithmetic_builtins());
        add("Scalar functions", scalar_function_builtins());
        add("Vectors and matrices", array_builtins());
        add("Data", data_builtins());
        add("Domains and bases", domain_builtins());
        add("Scalar laws", scalar_law_builtins(), true);
        add("Laws of vectors, and laws made from laws", composite_law_builtins(), true);
        add("Laws of functions", function_law_builtins(), true);
        add("Fields", field_builtins());
        add("Integral transforms", integral_transform_builtins());
        add("Equations", equation_builtins());
        first_space = builtins.size();
        add("Spaces", space_builtins());
        for (const Builtin& builtin : builtins)
            by_name[builtin.name] = &builtin;
    }
};

const BuiltinTable& table() {
    static const BuiltinTable built;
    return built;
}

} // namespace

std::optional<std::size_t> Builtin::position_of(std::string_view parameter) const {
    const auto found = std::ranges::find(parameters, parameter, &Parameter::name);
    if (found == parameters.end())
        return std::nullopt;
    return static_cast<std::size_t>(found - parameters.begin());
}

std::span<const Builtin> all_builtins() {
    return table().builtins;
}

std::vector<const Builtin*> builtins_spelled(std::string_view spelling) {
    std::vector<const Builtin*> found;
    for (const Builtin& builtin : all_builtins().first(table().first_space))
        if (!builtin.internal && builtin.spelling() == spelling)
            found.push_back(&builtin);
    return found;
}

const Builtin* space_spelled(std::string_view spelling) {
    const auto spaces = all_builtins().subspan(table().first_space);
    const auto found = std::ranges::find(spaces, spelling, &Builtin::name);
    return found == spaces.end() ? nullptr : &*found;
}

std::string signature_of(const Builtin& builtin) {
    if (builtin.parameters.empty() && space_spelled(builtin.name) != nullptr)
        return std::string(builtin.name);
    std::vector<std::string> parts;
    for (const Parameter& parameter : builtin.parameters) {
        if (!parameter.fallback.empty())
            parts.push_back(fmt::format("{} = {}", parameter.name, parameter.fallback));
        else
            parts.push_back(parameter.optional ? fmt::format("[{}]", parameter.name)
                                               : std::string(parameter.name));
    }
    return fmt::format("{}({}{})", builtin.spelling(), fmt::join(parts, ", "), builtin.variadic ? ", …" : "");
}

const Builtin& builtin_named(std::string_view name) {
    return *table().by_name.at(name);
}

} // namespace bip
