#include "runtime/program/numerics.hpp"

#include "compiler/ir/builtin.hpp"

#include <algorithm>
#include <map>

namespace bip {
namespace {

const Numerics* row_of(std::string_view name, bool in_plane) {
    static const auto rows = [] {
        std::map<std::pair<std::string_view, bool>, Numerics> all;
        for (const Numerics& numerics : all_numerics())
            all[{numerics.name, numerics.in_plane}] = numerics;
        return all;
    }();
    const auto found = rows.find({name, in_plane});
    return found == rows.end() ? nullptr : &found->second;
}

} // namespace

const Numerics& numerics_named(std::string_view name) {
    static constexpr Numerics none;
    const Numerics* row = row_of(name, false);
    return row ? *row : none;
}

const Numerics& numerics_of(const Node& call) {
    const auto is_plane = [](const NodeRef& part) { return part && part->type.domain.dimension() == 2; };
    const Numerics* own =
        std::ranges::any_of(call.inputs, is_plane) ? row_of(call.builtin->name, true) : nullptr;
    return own ? *own : numerics_named(call.builtin->name);
}

} // namespace bip
