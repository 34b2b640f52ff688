// Sums, means and extremes of an array's entries.
#include "compiler/builtins/families.hpp"
#include "compiler/check/priors/law.hpp"
#include "compiler/check/values/entries.hpp"
#include "compiler/check/values/forms.hpp"

#include <algorithm>

namespace bip::builtins {
namespace {

Builtin reduction(std::string_view name, std::string_view written, std::string_view manual,
                  std::string_view example, Linearity linearity = {}) {
    return {.name = name,
            .written = written,
            .parameters = {{"v", Takes::array}},
            .manual = manual,
            .example = example,
            .type = [](Call&) { return Type::array(); },
            .linearity = std::move(linearity)};
}

Value sum_of_input(Step& step, bool all) {
    Value result = sum_of(step[0], size_of(step.node->inputs[0]), all);
    combine_entries(step.analysis, step.node->inputs[0], result);
    return result;
}

std::optional<Form> partial_sum(Forms& forms, const NodeRef& terms, std::size_t count, const Real& factor) {
    Form result;
    for (std::size_t i = 0; i < count; ++i) {
        if (forms.exhausted())
            return std::nullopt;
        result.add(forms.of(terms, i), factor);
    }
    return result;
}

template <bool greatest>
Value extreme(Step& step) {
    Value result = any_entry(std::array{&step[0]});
    result.entries = {
        std::ranges::fold_left(step[0].entries, step[0].entries.front(), [](const Range& a, const Range& b) {
            return greatest ? max(a, b) : min(a, b);
        })};
    result.regularity = result.regularity.kinked();
    result.full = 0;
    return result;
}

} // namespace

Family reductions() {
    return {
        {reduction("sum", {}, "The sum of all entries.", "sum([1, 2, 3])", linear_in_first()),
         Transfer{.value = [](Step& step) { return sum_of_input(step, true); },
                  .form =
                      [](Forms& forms, const Node& node, std::size_t) {
                          return partial_sum(forms, node.inputs[0], size_of(node.inputs[0]), 1);
                      }}},
        {reduction("mean", {}, "The mean of all entries.", "mean([1, 2, 3])", linear_in_first()),
         Transfer{.value =
                      [](Step& step) {
                          return sum_of_input(step, true) *
                                 Value::of(Range::point(reciprocal(count_of(size_of(step.node->inputs[0])))));
                      },
                  .form =
                      [](Forms& forms, const Node& node, std::size_t) {
                          return partial_sum(forms, node.inputs[0], size_of(node.inputs[0]),
                                             reciprocal(count_of(size_of(node.inputs[0]))));
                      },
                  .averages = true}},
        {reduction("least", "min", "The least entry.", "min([4, 2, 3])"),
         Transfer{.value = extreme<false>, .averages = true}},
        {reduction("greatest", "max", "The greatest entry.", "max([4, 2, 3])"),
         Transfer{.value = extreme<true>, .averages = true}},
        {{.name = "length",
          .parameters = {{"v", Takes::array}},
          .manual = "The number of entries.",
          .example = "length([4, 2, 3])",
          .rewrite =
              [](Call& call) { return call.literal(std::to_string(call.type_of("v").shape.size())); }}},
        {{.name = "cumsum",
          .parameters = {{"v", Takes::array}},
          .manual = "The running sums of a vector.",
          .example = "cumsum([1, 2, 3])",
          .type = [](Call& call) { return Type::array(Shape::vector(call.length("v"))); },
          .linearity = linear_in_first()},
         Transfer{
             .value = [](Step& step) { return sum_of_input(step, false); },
             .form = [](Forms& forms, const Node& node,
                        std::size_t entry) { return partial_sum(forms, node.inputs[0], entry + 1, 1); }}},
    };
}

} // namespace bip::builtins
