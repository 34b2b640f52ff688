#include "grammar/fault.hpp"

#include "grammar/characters.hpp"
#include "grammar/parse.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace bip::grammar {
namespace {

// The text around a fault.
struct Scene {
    Problem problem;
    std::string_view previous;
    std::string_view found;
    std::string_view rest; // of the line, from the found token on
    bool touching;         // nothing lies between the two tokens
};

struct Habit {
    std::string_view typed;
    std::string_view help;
};

constexpr std::string_view use_hash = "a comment starts with `#`";
constexpr std::string_view use_quotes = "write text in straight double quotes: \"text\"";
constexpr std::string_view use_minus = "write a minus sign as the ASCII `-`";
constexpr std::string_view use_star = "write a product with `*`";
constexpr std::string_view use_power = "write a power with `^`, as in `x^2`";
constexpr std::string_view use_arrow = "write a function with `->`, as in `x -> x^2`";
constexpr std::string_view drop_dot = "`*`, `/` and `^` already act entry by entry: drop the dot";

// From other languages, and from text pasted out of papers. The first that fits is used.
constexpr auto habits = std::to_array<Habit>({
    {"**", use_power},
    {"²", use_power},
    {"³", use_power},
    {"//", use_hash},
    {"/*", use_hash},
    {"%*%", "write a matrix product with `@`"},
    {"%", use_hash},
    {".*", drop_dot},
    {"./", drop_dot},
    {".^", drop_dot},
    {"'", use_quotes},
    {"‘", use_quotes},
    {"’", use_quotes},
    {"“", use_quotes},
    {"”", use_quotes},
    {"„", use_quotes},
    {"−", use_minus},
    {"–", use_minus},
    {"—", use_minus},
    {"×", use_star},
    {"·", use_star},
    {"⋅", use_star},
    {"∗", use_star},
    {"=>", use_arrow},
    {"→", use_arrow},
    {"↦", use_arrow},
    {"≤", "write `<=`"},
    {"≥", "write `>=`"},
    {"≠", "write `!=`"},
    {"∼", "write the ASCII `~`"},
    {"∈", "write `in`"},
    {"∞", "write `inf`"},
    {":=", "write `=`"},
    {"<-", "write `=`"},
    {"$", "take a column with a dot, as in `d.y`"},
    {"\\", "a statement goes on if its line ends in an operator or a bracket is open; it needs no `\\`"},
    {"{", "group with `( )`, and write vectors with `[ ]`"},
});

std::string_view wanted(Problem problem) {
    switch (problem) {
    case Problem::statement:
        return "a statement";
    case Problem::name:
        return "a name";
    case Problem::equals:
        return "`=`";
    case Problem::tilde:
        return "`~`";
    case Problem::equals_or_tilde:
        return "`=` or `~`";
    case Problem::member:
        return "a column's name";
    case Problem::end_of_group:
        return "`)`";
    case Problem::end_of_arguments:
        return "`,` or `)`";
    case Problem::end_of_entries:
        return "`,` or `]`";
    case Problem::end_of_statement:
        return "an operator or the end of the line";
    case Problem::end_of_expression:
        return "an operator or the end of the expression";
    default:
        return "an expression";
    }
}

bool reads_as_name(std::string_view token) {
    const auto character = first_character(token);
    return character && starts_name(character->code);
}

bool is_number(std::string_view token) {
    return !token.empty() && token != "." && std::string_view("0123456789.").contains(token.front());
}

std::string described(std::string_view token) {
    const auto character = first_character(token);
    if (!character)
        return "the end of the line";
    const auto code = static_cast<std::uint32_t>(character->code);
    if (code != '"' && printable(token) != token)
        return fmt::format("the invisible character U+{:04X}", code);
    if (code >= 0x80 && !reads_as_name(token))
        return fmt::format("`{}` (U+{:04X})", token, code);
    return fmt::format("`{}`", excerpt(token));
}

std::string help_with_habit(const Scene& scene) {
    if (scene.found == "'" && scene.touching && reads_as_name(scene.previous))
        return "write a transpose as `transpose(A)`";
    // The parser has already accepted the first half of `**` or `//` as an operator.
    const std::string joined = fmt::format("{}{}", scene.previous, scene.found);
    for (const Habit& habit : habits)
        if (scene.rest.starts_with(habit.typed) || (scene.touching && joined == habit.typed))
            return std::string(habit.help);
    return {};
}

std::string help_with_keyword(const Scene& scene) {
    if (!reads_as_name(scene.found)) {
        const bool continues = scene.found.find_first_of("+-*/@^=~") == 0;
        return continues ? "to go on with the statement above, end its line with the operator" : "";
    }
    const std::string_view after = scene.rest.substr(scene.found.size());
    const std::string_view next = after.substr(std::min(after.find_first_not_of(" \t"), after.size()));
    if (next.starts_with('='))
        return fmt::format("start with a keyword, as in `let {} = …`", excerpt(scene.found));
    if (next.starts_with('~') || next.starts_with("in "))
        return fmt::format("start with a keyword, as in `prior {} ~ …`", excerpt(scene.found));
    const std::vector<std::string> keywords(syntax::keyword_spellings.begin(),
                                            syntax::keyword_spellings.end());
    const auto nearest = nearest_name(scene.found, keywords);
    return nearest ? fmt::format("did you mean `{}`?", *nearest) : "";
}

std::string help_with_definition(const Scene& scene) {
    if (scene.problem == Problem::tilde && scene.found == "=")
        return "`prior` and `noise` take a law after `~`; name a known value with `let`";
    if (scene.problem == Problem::equals && scene.found == "~")
        return "write `=`; only `prior`, `noise` and `observe` take a law after `~`";
    if (scene.problem == Problem::equals && scene.found == "(")
        return fmt::format("define a function as `{} = x -> …`", excerpt(scene.previous));
    return {};
}

std::string help_with_expression(const Scene& scene, bool in_brackets) {
    if (scene.found == ";")
        return in_brackets ? "separate entries with `,`; a matrix is `[[1, 2], [3, 4]]`"
                           : "a statement ends with its line: remove the `;`";
    if (scene.problem == Problem::member)
        return "take a column with any other name as `d[\"a name\"]`";
    if (scene.previous == ":" || (scene.found == ":" && scene.problem == Problem::end_of_entries))
        return "a range is an index with both ends, as in `v[2:5]`; `:` alone takes every entry";
    if (scene.touching && is_number(scene.previous) && reads_as_name(scene.found))
        return fmt::format("write a product with `*`: `{} * {}`", excerpt(scene.previous),
                           excerpt(scene.found));
    if (scene.problem == Problem::end_of_group && scene.found == ",")
        return "write a vector with square brackets: `[1, 2]`";
    return {};
}

std::string help_for(const Scene& scene, bool in_brackets) {
    if (std::string help = help_with_habit(scene); !help.empty())
        return help;
    if (scene.problem == Problem::statement)
        return help_with_keyword(scene);
    if (std::string help = help_with_definition(scene); !help.empty())
        return help;
    return help_with_expression(scene, in_brackets);
}

Diagnostic unexpected(const Fault& fault, const Sources& sources) {
    const Source& source = sources[fault.found.source];
    const std::string_view onwards = std::string_view(source.text).substr(fault.found.begin);
    const Scene scene{fault.problem, text_of(sources, fault.previous), text_of(sources, fault.found),
                      onwards.substr(0, onwards.find_first_of("\r\n")),
                      fault.previous.end == fault.found.begin};
    const std::string_view bracket = fault.bracket ? text_of(sources, *fault.bracket) : "";
    if (fault.bracket && scene.found.empty())
        return {.message = fmt::format("this `{}` is never closed", bracket),
                .span = fault.bracket,
                .label = fmt::format("expected a matching `{}`", bracket == "(" ? ')' : ']')};

    Diagnostic diagnostic{
        .message = fmt::format("expected {}, found {}", wanted(fault.problem), described(scene.found)),
        .span = fault.found,
        .help = help_for(scene, fault.bracket.has_value())};
    if (fault.problem == Problem::statement)
        diagnostic.notes.push_back(
            fmt::format("a statement starts with one of: {}", fmt::join(syntax::keyword_spellings, ", ")));
    const bool closes = scene.found == ")" || scene.found == "]";
    if (fault.bracket && fault.problem != Problem::expression) {
        const Position opened = position_of(source, fault.bracket->begin);
        if (closes || opened.line != position_of(source, fault.found.begin).line)
            diagnostic.notes.push_back(fmt::format("the `{}` at line {}, column {} is still open", bracket,
                                                   opened.line, opened.column));
    } else if (closes && !fault.bracket) {
        diagnostic.label = "no bracket is open here";
    }
    return diagnostic;
}

} // namespace

Diagnostic explain(const Fault& fault, const Sources& sources) {
    const std::string_view found = text_of(sources, fault.found);
    switch (fault.problem) {
    case Problem::open_string:
        return {.message = "this string is never closed",
                .span = fault.found,
                .label = "expected `\"` before the end of the line",
                .help = found.contains("\\\"")
                            ? R"(`\"` is a quote inside the string; to end in a backslash, write `\\"`)"
                            : ""};
    case Problem::number_out_of_range:
        return {
            .message = fmt::format("the number {} is out of range", excerpt(found)),
            .span = fault.found,
            .notes = {"a number other than 0 lies between 5e-324 and 1.79e308 in size; infinity is `inf`"}};
    case Problem::chained_comparison:
        return {.message = "comparisons cannot be chained",
                .span = fault.found,
                .help = "a comparison is 0 or 1, so multiply them: `(a < x) * (x < b)`"};
    case Problem::positional_after_named:
        return {.message = "a positional argument follows a named one",
                .span = fault.found,
                .help = "name this argument too, or move it before the named ones"};
    case Problem::too_deep:
        return {.message = fmt::format("this expression is more than {} levels deep", deepest_expression),
                .span = fault.found,
                .notes = {"each bracket, and each operator or call in a chain, adds a level"},
                .help = "put long runs of terms in a vector, as in `sum([a, b, c])`"};
    default:
        return unexpected(fault, sources);
    }
}

} // namespace bip::grammar
