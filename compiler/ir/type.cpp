#include "compiler/ir/type.hpp"

#include <fmt/core.h>

#include <cmath>
#include <utility>

namespace bip {

bool same_domain(const Domain& first, const Domain& second) {
    const auto agree = [&](std::size_t axis) {
        const double slack = 1e-12 * first.length(axis);
        return std::abs(first.low[axis] - second.low[axis]) <= slack &&
               std::abs(first.high[axis] - second.high[axis]) <= slack;
    };
    return first.kind == second.kind && agree(0) && agree(1);
}

std::string describe(const Domain& domain) {
    switch (domain.kind) {
    case Domain::Kind::interval:
        return fmt::format("interval({}, {})", domain.low[0], domain.high[0]);
    case Domain::Kind::circle:
        return fmt::format("circle({})", domain.length());
    case Domain::Kind::box:
        return fmt::format("box([{}, {}], [{}, {}])", domain.low[0], domain.high[0], domain.low[1],
                           domain.high[1]);
    case Domain::Kind::torus:
        return fmt::format("torus({}, {})", domain.length(0), domain.length(1));
    case Domain::Kind::naturals:
        return "naturals()";
    }
    std::unreachable();
}

std::string describe(const Type& type) {
    if (type.law)
        return type.drawn().is_number() ? "a scalar law" : "a law of " + describe(type.drawn());
    switch (type.kind) {
    case Type::Kind::array:
        if (type.shape.rank == 2)
            return fmt::format("a {} × {} matrix", type.shape.rows, type.shape.columns);
        return type.shape.rank == 1 ? fmt::format("a vector of {}", type.shape.rows) : "a number";
    case Type::Kind::field:
        return type.domain.kind == Domain::Kind::naturals ? "a sequence"
                                                          : "a field on " + describe(type.domain);
    case Type::Kind::domain:
        return "the domain " + describe(type.domain);
    case Type::Kind::basis:
        return "a basis on " + describe(type.domain);
    case Type::Kind::string:
        return "a string";
    case Type::Kind::table:
        return "a table";
    case Type::Kind::kernel:
        return "a kernel";
    case Type::Kind::space:
        return "a space";
    case Type::Kind::function:
        return "a function";
    case Type::Kind::list:
        return "a list of mixed entries";
    case Type::Kind::error:
        return "an error";
    }
    std::unreachable();
}

} // namespace bip
