#include "compiler/builtins/scalar_law.hpp"

namespace bip::builtins {

Record scalar_law(const ScalarLaw& law) {
    Builtin builtin{.name = law.name,
                    .manual = law.manual,
                    .example = law.example,
                    .type = [](Call& call) { return call.spread().as_law(); },
                    .trait = law.counts ? Trait::data_only : Trait::none};
    LawFacts facts{.standard = law.standard,
                   .counts = law.counts,
                   .is_normal_in_logarithms = law.is_normal_in_logarithms,
                   .has_powers = law.has_powers};
    for (const StatedParameter& parameter : law.parameters) {
        builtin.parameters.push_back(parameter.written);
        facts.parameters.push_back(parameter.facts);
        if (parameter.facts.role == Role::location)
            builtin.location = parameter.written.name;
        if (parameter.facts.role == Role::scale)
            builtin.scale = parameter.written.name;
    }
    return {std::move(builtin), std::move(facts)};
}

StatedParameter location(std::string_view name) {
    return {{name, Takes::array, "0"}, {Role::location}};
}

StatedParameter scale(std::string_view name) {
    return {{name, Takes::array, "1"}, {Role::scale, Range::above(0), "positive"}};
}

StatedParameter rate() {
    return {{"rate", Takes::array}, {Role::rate, Range::above(0), "positive"}};
}

StatedParameter shape(std::string_view name, std::string_view fallback) {
    return {{name, Takes::array, fallback}, {Role::shape, Range::above(0), "positive"}};
}

bool compact(const Range& shape) {
    return shape.bounded() && shape.low > 0;
}

Tail gaussian_tail() {
    return Tail::stretched(2, pow(Real(2), half));
}

} // namespace bip::builtins
