// What the prompt prints for an expression.
#include "cli/assist/help.hpp"
#include "cli/repl/questions.hpp"
#include "cli/report/run_text.hpp"
#include "cli/terminal.hpp"
#include "grammar/characters.hpp"
#include "grammar/tokens.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace bip::repl {
namespace {

constexpr std::size_t most_listed = 8;

std::string value_text(double value, int digits = 6) {
    if (value == std::round(value) && std::abs(value) < 1e15)
        return fmt::format("{:.0f}", value);
    return std::isnan(value) ? "NaN" : fmt::format("{:.{}g}", value, digits);
}

// Enough to tell the entries apart, so that 1000000.5 and 1000001 keep their digits.
int digits_for(std::span<const double> values) {
    double least = std::numeric_limits<double>::infinity();
    double greatest = -least;
    for (const double value : values) {
        least = std::fmin(least, value);
        greatest = std::fmax(greatest, value);
    }
    const double ratio = std::max(-least, greatest) / (greatest - least);
    return std::isfinite(ratio) && ratio > 1 ? std::min(6 + static_cast<int>(std::log10(ratio)), 15) : 6;
}

// The first few and the last.
std::string listed(std::size_t count, std::string_view between,
                   const std::function<std::string(std::size_t)>& item) {
    constexpr std::size_t leading = 4;
    std::vector<std::string> items;
    items.reserve(most_listed);
    for (std::size_t i = 0; i < (count <= most_listed ? count : leading); ++i)
        items.push_back(item(i));
    if (count > most_listed)
        items.insert(items.end(), {"…", item(count - 1)});
    return fmt::format("{}", fmt::join(items, between));
}

std::string range_text(std::vector<double> values, std::string_view gaps) {
    const std::size_t absent = std::erase_if(values, [](double value) { return std::isnan(value); });
    std::string lacking = absent == 0 ? "" : fmt::format("{}{} {}", values.empty() ? "" : "; ", absent, gaps);
    if (values.empty())
        return lacking;
    std::ranges::sort(values);
    const int digits = digits_for(values);
    return fmt::format("from {} to {}, median {}{}", value_text(values.front(), digits),
                       value_text(values.back(), digits), value_text(quantile(values, 0.5), digits), lacking);
}

std::string array_text(const Array& array, std::string_view gaps) {
    const auto& [shape, values] = array;
    const std::string type = describe(Type::array(shape));
    if (shape.rank == 0)
        return fmt::format("{}: {}\n", type, value_text(values.front(), 12));
    const int digits = digits_for(values);
    const auto row_text = [&](std::size_t first, std::size_t count) {
        return "[" +
               listed(count, ", ", [&](std::size_t i) { return value_text(values[first + i], digits); }) +
               "]";
    };
    const std::string entries = shape.rank == 1 ? " " + row_text(0, shape.rows)
                                                : "\n  " + listed(shape.rows, "\n  ", [&](std::size_t row) {
                                                      return row_text(row * shape.columns, shape.columns);
                                                  });
    const bool is_cut = std::max(shape.rows, shape.columns) > most_listed;
    return fmt::format("{}:{}\n{}", type, entries, is_cut ? "  " + range_text(values, gaps) + "\n" : "");
}

std::string columns_text(const Table& table) {
    constexpr std::size_t most_entries = 24;
    std::string text = "a table:\n";
    for (const auto& [name, data] :
         std::span(table.entries).first(std::min(table.entries.size(), most_entries))) {
        std::string content = std::holds_alternative<Table>(data->content) ? "a table" : "not numbers";
        if (const auto* numbers = std::get_if<Numbers>(&data->content)) {
            const auto& [shape, values] = numbers->array;
            content = describe(Type::array(shape)) + ", " +
                      (shape.rank == 0 ? value_text(values.front(), 12) : range_text(values, "missing"));
        }
        text += fmt::format("  {}: {}\n", excerpt(name), content);
    }
    if (table.entries.size() > most_entries)
        text += fmt::format("  … of {}\n", table.entries.size());
    return text;
}

std::string known_text(Questions& questions) {
    const NodeRef& node = questions.node(0);
    const Type& type = node->type;
    if (type.is(Type::Kind::table))
        return columns_text(std::get<Table>(node->data->content));
    if (type.is(Type::Kind::string))
        return "a string: " + excerpt(node->text) + "\n";
    if (!type.is(Type::Kind::array) && !type.is(Type::Kind::field))
        return describe(type) + "\n";
    const Array array = or_refuse(questions.problem().host.value(node), questions.sources());
    if (type.is(Type::Kind::array))
        return array_text(array, node->kind == Node::Kind::data ? "missing" : "NaN");
    return fmt::format("{}; at {} points, {}\n", describe(type), array.values.size(),
                       range_text(array.values, "NaN"));
}

std::string probability_text(const EntrySummary& summary, std::size_t draws) {
    const double chance = summary.mean;
    if (chance == 0 || chance == 1)
        return fmt::format("  probability {}: true in {} draw\n", chance, chance == 0 ? "no" : "every");
    const double effective = std::isnan(summary.ess_bulk) ? static_cast<double>(draws) : summary.ess_bulk;
    const double error = std::sqrt(chance * (1 - chance) / effective);
    const int decimals = std::max(2, 1 - static_cast<int>(std::floor(std::log10(error))));
    return fmt::format("  probability {0:.{2}f} ± {1:.{2}f}\n", chance, error, decimals);
}

std::string random_text(Questions& questions) {
    const NodeRef& quantity = questions.quantity(0);
    const JointDraws draws = questions.draws(false);
    const std::string heading =
        describe(questions.node(0)->type) + ", " + questions.origin_text(draws) + "\n";
    const auto summary_of = [&](std::size_t entry) { return summarise(draws.entry(0, entry), draws.chains); };
    const Buffer& values = draws.quantities.front().values.values;
    if (quantity->type.is_number() && is_event(quantity, values))
        return heading + probability_text(summary_of(0), draws.count());

    const Model none;
    const QuantityFacts facts =
        facts_about(quantity, questions.run() ? questions.run()->kept.model : none, questions.problem().host);
    Variable variable = draws.quantities.front().variable;
    variable.name = is_name(questions.text(0)) ? questions.text(0) : "";
    variable.moments_proved = facts.has_variance;
    std::string text =
        heading + variable_table(variable, summary_of, draws.chains > 1 || questions.run() != nullptr);
    if (!facts.has_variance)
        text += "  Read the median: the check does not prove a variance.\n";
    if (const auto undefined = std::ranges::count_if(values, [](double value) { return std::isnan(value); }))
        text += fmt::format("  {:.3g}% of the values are NaN\n",
                            100.0 * static_cast<double>(undefined) / static_cast<double>(values.size()));
    if (questions.node(0)->type.law && !questions.run() && !facts.law.empty())
        text += "  " + printable(facts.law) + "\n";
    return text;
}

// Functions have no value to show.
std::optional<std::string> function_text(const Session& session, const std::string& name) {
    const Outline outline(session.text);
    const syntax::Statement* statement = outline.find(name);
    if (!statement)
        return name == "pi" || name == "inf" || !is_name(name) || entries_for(name).empty()
                   ? std::nullopt
                   : std::optional(or_refuse(help_on(name, terminal_width())));
    if (statement->value.form != syntax::Form::function || session.pins.contains(name))
        return std::nullopt;
    return "a function: " + printable(outline.text(statement->value.span)) + "\n";
}

} // namespace

std::string answer_text(const Session& session, const std::string& expression) {
    if (std::optional<std::string> text = function_text(session, expression))
        return *std::move(text);
    Questions questions(session, {expression});
    return questions.is_random(0) ? random_text(questions) : known_text(questions);
}

} // namespace bip::repl
