// Inner products and products of matrices.
#include "compiler/builtins/families.hpp"
#include "compiler/check/priors/law.hpp"
#include "compiler/check/values/entries.hpp"
#include "compiler/check/values/forms.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace bip::builtins {
namespace {

Type dot_type(Call& call) {
    if (call.type_of("a").shape != call.type_of("b").shape)
        call.refuse("b", describe(call.type_of("a")));
    return Type::array();
}

Type product_type(Call& call) {
    const Shape left = call.inputs[0]->type.shape;
    const Shape right = call.inputs[1]->type.shape;
    if (left.rank == 0 || right.rank == 0)
        fail(call.span, "`@` multiplies vectors and matrices, and one side is a number", "use `*`");
    if ((left.rank == 2 ? left.columns : left.rows) != right.rows)
        fail(call.span,
             fmt::format("`@` cannot multiply {} by {}", describe(Type::array(left)),
                         describe(Type::array(right))),
             "the left side needs a column for each row of the right side; `transpose` turns a matrix");
    if (left.rank == 2)
        return Type::array(right.rank == 2 ? Shape::matrix(left.rows, right.columns)
                                           : Shape::vector(left.rows));
    return Type::array(right.rank == 2 ? Shape::vector(right.columns) : Shape{});
}

// The entries of the two sides whose products make up one entry of `@` or `dot`.
struct Pairing {
    std::size_t count;
    std::size_t columns;

    explicit Pairing(const Node& node)
        : count(node.calls("dot") ? size_of(node.inputs[0]) : node.inputs[1]->type.shape.rows),
          columns(node.calls("dot") ? 1 : node.inputs[1]->type.shape.columns) {}
    std::size_t left(std::size_t entry, std::size_t term) const { return entry / columns * count + term; }
    std::size_t right(std::size_t entry, std::size_t term) const { return term * columns + entry % columns; }
};

// Whether each row (axis 0) or column (axis 1) of a sparse matrix has an entry that is not 0.
bool fills_each_line(Analysis& analysis, const Node& matrix, std::size_t axis) {
    const Array* lines = analysis.array(matrix.inputs[axis]);
    const Array* values = analysis.array(matrix.argument("values"));
    std::vector<bool> filled(axis == 0 ? matrix.type.shape.rows : matrix.type.shape.columns);
    for (std::size_t i = 0; values != nullptr && i < values->values.size(); ++i)
        if (values->values[i] != 0)
            filled[static_cast<std::size_t>(lines->values[i])] = true;
    return !std::ranges::contains(filled, false);
}

// Whether a known side gives each entry of the product a term that is not 0.
bool reaches_each_entry(Step& step, std::size_t side) {
    if (step.node->calls("@") && step.node->inputs[side]->calls("sparse"))
        return fills_each_line(step.analysis, *step.node->inputs[side], side);
    const Array* known = step.analysis.array(step.node->inputs[side]);
    const Pairing pairing(*step.node);
    for (std::size_t entry = 0; known && entry < size_of(step.node); ++entry) {
        std::size_t term = 0;
        while (term < pairing.count &&
               known->values[side == 0 ? pairing.left(entry, term) : pairing.right(entry, term)] == 0)
            ++term;
        if (term == pairing.count)
            return false;
    }
    return known != nullptr;
}

Value inner_products(Step& step) {
    const Pairing pairing(*step.node);
    const bool matched = size_of(step.node) == 1;
    const bool square = matched && step.node->inputs[0]->hash == step.node->inputs[1]->hash;
    const auto side = [&](std::size_t index) {
        return matched ? step[index] : any_entry(std::array{&step[index]}).tighten();
    };
    Value result =
        sum_of(square ? pow(step[0], Value::of(Range::point(2))) : side(0) * side(1), pairing.count, true);
    if (size_of(step.node) * pairing.count <= most_entries * 4 && size_of(step.node) <= most_entries &&
        !matched) {
        result.entries.assign(size_of(step.node), Range::point(0));
        for (std::size_t entry = 0; entry < result.entries.size(); ++entry)
            for (std::size_t term = 0; term < pairing.count; ++term)
                result.entries[entry] = result.entries[entry] + step[0].entry(pairing.left(entry, term)) *
                                                                    step[1].entry(pairing.right(entry, term));
    }
    for (std::size_t known = 0; known < 2; ++known) {
        const NodeRef& other = step.node->inputs[1 - known];
        const bool entries = other->kind == Node::Kind::unknown;
        const bool positive = step[known].range().low >= 0 && step[1 - known].range().positive();
        if ((!entries && !positive) || !reaches_each_entry(step, known))
            continue;
        for (Range& entry : result.entries)
            entry.avoids_zero = entry.avoids_zero || positive;
        combine_entries(step.analysis, other, result);
    }
    return result;
}

std::optional<Form> inner_product_form(Forms& forms, const Node& node, std::size_t entry) {
    const Pairing pairing(node);
    Form result;
    for (std::size_t term = 0; term < pairing.count; ++term) {
        const auto one = product(forms.of(node.inputs[0], pairing.left(entry, term)),
                                 forms.of(node.inputs[1], pairing.right(entry, term)));
        if (!one || forms.exhausted())
            return std::nullopt;
        result.add(*one, 1);
    }
    return result;
}

} // namespace

Family products() {
    return {
        {{.name = "dot",
          .parameters = {{"a", Takes::array}, {"b", Takes::array}},
          .manual = "The sum of the products of matching entries.",
          .example = "dot([1, 2], [3, 4])",
          .type = dot_type,
          .linearity = bilinear()},
         Transfer{.value = inner_products, .form = inner_product_form}},
        {{.name = "@",
          .internal = true,
          .parameters = {{"left side", Takes::array}, {"right side", Takes::array}},
          .type = product_type,
          .linearity = bilinear()},
         Transfer{.value = inner_products, .form = inner_product_form}},
    };
}

} // namespace bip::builtins
