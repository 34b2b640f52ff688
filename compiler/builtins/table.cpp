// The table of built-ins, in the order of the manual.
#include "compiler/builtins/families.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

namespace bip {
namespace {

struct BuiltinTable {
    std::vector<Builtin> builtins;
    std::vector<checking::Knowledge> knowledge; // in the same order
    std::size_t first_space = 0;
    std::map<std::string_view, const Builtin*> by_name;

    void add(std::string_view title, std::initializer_list<builtins::Family (*)()> families,
             bool laws = false) {
        for (const auto family : families) {
            for (builtins::Record& record : family()) {
                record.builtin.family = title;
                record.builtin.is_law = laws;
                builtins.push_back(std::move(record.builtin));
                knowledge.push_back(std::move(record.knowledge));
            }
        }
    }

    BuiltinTable() {
        using namespace bip::builtins;
        add("Operators", {arithmetic});
        add("Scalar functions", {scalar_functions});
        add("Vectors and matrices", {reductions, products, arrays});
        add("Data", {data});
        add("Domains and bases", {domains, bases});
        add("Scalar laws", {line_laws, bounded_laws, count_laws}, true);
        add("Laws of vectors, and laws made from laws", {vector_laws, truncated_laws, composite_laws}, true);
        add("Laws of functions", {series_laws, cell_laws}, true);
        add("Fields", {fields, functionals, norms, calculus});
        add("Integral transforms", {convolutions, integral_transforms});
        add("Equations", {flows, solvers});
        first_space = builtins.size();
        add("Spaces", {spaces});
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

const checking::Knowledge& checking::knowledge_of(const Builtin& builtin) {
    return table().knowledge[static_cast<std::size_t>(&builtin - all_builtins().data())];
}

const Builtin& builtin_named(std::string_view name) {
    return *table().by_name.at(name);
}

} // namespace bip
