// Definitions, pinned unknowns, simulated data and `observe` lines.
#include "compiler/lower/likelihood.hpp"
#include "compiler/lower/lowerer.hpp"
#include "compiler/lower/missing.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <utility>

namespace bip {

using syntax::Keyword;

namespace {

void require_keyword_fits(const syntax::Statement& statement, const NodeRef& value, Span span) {
    const auto require = [&](bool fits, std::string_view wanted) {
        if (!fits)
            fail(span,
                 fmt::format("`{}` needs {}, but this is {}", syntax::spelling(statement.keyword), wanted,
                             describe(value->type)),
                 value->type.law ? "an unknown is written `prior u ~ LAW`" : "`let` names any value");
    };
    const bool quantity = value->type.is(Type::Kind::array) || value->type.is(Type::Kind::field);
    if (statement.keyword == Keyword::domain)
        require(value->type.is(Type::Kind::domain), "a domain");
    else if (statement.keyword == Keyword::basis)
        require(value->type.is(Type::Kind::basis), "a basis");
    else if (statement.keyword == Keyword::data)
        require(quantity || value->type.is(Type::Kind::table), "numbers or a table");
    else
        require(quantity, "a number, vector, matrix or field");
    if (statement.keyword == Keyword::data && !value->known())
        fail(span,
             fmt::format("data are known, but these depend on the unknown `{}`", value->unknowns.front()),
             "use `let`, or make data with `simulate`");
}

void require_law(const NodeRef& law, Span span) {
    if (!law->type.law)
        fail(span, fmt::format("a law must follow `~`, but this is {}", describe(law->type)));
}

} // namespace

void Lowerer::attempt(const std::function<void()>& work) {
    // A definition is closed, wherever it is first needed.
    const int level = std::exchange(builder().level, 0);
    const int depth = shared_->depth;
    try {
        work();
    } catch (Fault& fault) {
        if (!fault.diagnostic.message.empty())
            shared_->diagnostics.push_back(std::move(fault.diagnostic));
    }
    builder().level = level;
    shared_->depth = depth;
}

const Meaning& Lowerer::definition(const std::string& name) {
    if (const auto found = defined_.find(name); found != defined_.end())
        return found->second;
    const Definition& written = *shared_->names.find(name);
    Meaning meaning = make_error(written.statement->span);
    if (!written.faulty)
        attempt([&] { meaning = define(written); });
    return defined_[name] = std::move(meaning);
}

Meaning Lowerer::define(const Definition& definition) {
    const syntax::Statement& statement = *definition.statement;
    if (statement.keyword == Keyword::prior || statement.keyword == Keyword::noise)
        return random_variable(definition);
    if (shared_->names.simulates(definition))
        return simulation(definition);
    if (statement.keyword == Keyword::let)
        return lower(definition.value(), nullptr);
    NodeRef value = node(definition.value());
    require_no_noise(value, definition.value().span);
    require_keyword_fits(statement, value, definition.value().span);
    return value;
}

NodeRef Lowerer::random_variable(const Definition& definition) {
    const syntax::Statement& statement = *definition.statement;
    const std::string& name = statement.name.text;
    const NodeRef law = node(statement.value);
    require_law(law, statement.value.span);
    require_no_noise(law, statement.value.span);
    const bool is_noise = statement.keyword == Keyword::noise;
    if (const Node* part = part_with(law, Trait::data_only))
        fail(part->span, fmt::format("`{}` is a law for data only", part->builtin->name),
             "it follows `observe … ~`");
    if (is_noise)
        require_density(law, statement.value.span);
    if (const auto pin = pins_.find(name); pin != pins_.end())
        return pinned(law, name, pin->second);
    if (definition.replacement)
        return pinned(law, name, {{}, lower(*definition.replacement, nullptr), definition.replacement->span});
    return make_node({.kind = is_noise ? Node::Kind::noise : Node::Kind::unknown,
                      .type = law->type.drawn(),
                      .span = statement.name.span,
                      .inputs = {law},
                      .text = name});
}

// A field may be given as a formula or as cell values, and a number spreads.
NodeRef Lowerer::pinned(const NodeRef& law, const std::string& name, const Argument& value) {
    const Type wanted = law->type.drawn();
    const auto* given = std::get_if<NodeRef>(&value.meaning);
    NodeRef result;
    if (wanted.is(Type::Kind::field) && (!given || (*given)->type.is(Type::Kind::array))) {
        const Type type{Type::Kind::domain, {}, wanted.domain};
        const NodeRef domain = make_node(
            {.kind = Node::Kind::data, .type = type, .span = value.span, .text = describe(wanted.domain)});
        const std::array arguments{Argument{{}, domain, value.span}, Argument{{}, value.meaning, value.span}};
        result = call_builtin(builtin_named("field"), arguments, value.span);
    } else {
        result = as_node(value.meaning, value.span);
        const Shape shape = result->type.shape;
        if (result->type.is_number() && !wanted.is_number())
            result = builder().call(
                "+", {result, make_array({wanted.shape, std::vector(wanted.shape.size(), 0.0)}, value.span)},
                value.span);
        else if (result->type.is(Type::Kind::array) && wanted.shape.rank == 1 && shape.rank == 2 &&
                 shape.size() == wanted.shape.rows)
            result = builder().call("flatten", {result}, value.span);
    }
    if (!same_type(result->type, wanted))
        fail(value.span,
             fmt::format("`{}` is {}, but this is {}", name, describe(wanted), describe(result->type)),
             result->type.is(Type::Kind::field) ? "`field(D, f)` reads a field f on another domain D" : "");
    require_no_noise(result, value.span);
    builder().pinned_laws[result->hash] = law;
    return result;
}

NodeRef Lowerer::simulation(const Definition& definition) {
    const syntax::Expression& call = definition.value();
    const std::string& name = definition.statement->name.text;
    const syntax::Statement* observe = shared_->names.observing(name);
    if (!observe)
        throw Fault(
            {.message = fmt::format("`simulate` draws from the line `observe {} …`, and there is none", name),
             .span = call.span,
             .awaited = "observe " + name});
    const std::vector<std::string> unknowns = shared_->names.with_keyword(Keyword::prior);
    std::map<std::string, Argument> pins;
    Call options(builder(), builtin_named("simulate"), call.span);
    options.set(0, nullptr, call.span);
    for (const Argument& argument : arguments(call, nullptr, nullptr)) {
        const syntax::Name& pinned_name = argument.name;
        if (pinned_name.text == "seed")
            options.set(0, as_node(argument.meaning, argument.span), argument.span);
        else if (pinned_name.text.empty())
            fail(argument.span, "each argument of `simulate` needs a name",
                 "write `simulate(u = …, seed = 1)`");
        else if (!std::ranges::contains(unknowns, pinned_name.text))
            throw Fault({.message = fmt::format("`{}` is not an unknown", pinned_name.text),
                         .span = pinned_name.span,
                         .help = suggestion(pinned_name.text, unknowns),
                         .awaited = pinned_name.text});
        else if (!pins.try_emplace(pinned_name.text, argument).second)
            fail(pinned_name.span, fmt::format("the argument `{}` is given twice", pinned_name.text));
    }
    if (const double seed = options.number("seed"); seed < 0 || seed > 0x1p53 || seed != std::floor(seed))
        options.fail_at("seed", "the seed must be a whole number from 0 to 2^53");
    const Likelihood drawn = Lowerer(*shared_, std::move(pins)).right_side(*observe, nullptr);
    require_nothing_missing(builder(), std::array{drawn.location, drawn.scale, drawn.law});
    return make_node({.kind = Node::Kind::simulation,
                      .type = Type::array(predicted_shape(drawn)),
                      .span = call.span,
                      .inputs = {drawn.location, drawn.scale, drawn.law, options["seed"]},
                      .text = name});
}

// `data` is null when they are to be simulated.
Likelihood Lowerer::right_side(const syntax::Statement& observe, const NodeRef& data) {
    const Span span = observe.value.span;
    const Meaning right = lower(observe.value, nullptr);
    if (!observe.distributed)
        return likelihood_of_equation(builder(), as_node(right, span), span);
    NodeRef law;
    if (const auto* potential = std::get_if<PendingPotential>(&right)) {
        if (!data)
            fail(span, "data cannot be simulated from a `potential`, which is not a probability law");
        const NodeRef phi =
            function_node({{}, potential->phi, potential->phi.function->span}, {&data->type, 1});
        law = builder().call("potential", {phi}, potential->span);
    } else {
        law = as_node(right, span);
    }
    require_law(law, span);
    require_no_noise(law, span);
    require_density(law, span);
    return likelihood_of_law(builder(), law);
}

Likelihood Lowerer::likelihood(const syntax::Statement& observe) {
    const Span left = observe.observed->span;
    const NodeRef data = node(*observe.observed);
    if (!data->type.is(Type::Kind::array))
        fail(left,
             fmt::format("the left side of `observe` must be numbers, but this is {}", describe(data->type)),
             data->type.is(Type::Kind::table) ? "choose one of its columns, as in `d.y`" : "");
    if (!data->known())
        fail(left, fmt::format("the left side of `observe` holds the data, so it cannot depend on `{}`",
                               data->unknowns.front()));
    Likelihood result = right_side(observe, data);
    result.name = text_of(shared_->sources, left);
    result.span = observe.span;
    result.data = data;
    require_matching_shapes(result, left);
    drop_missing(builder(), result, left);
    return result;
}

} // namespace bip
