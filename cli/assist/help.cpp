// The manual as text for a terminal.
#include "cli/assist/help.hpp"

#include "compiler/ir/builtin.hpp"
#include "compiler/lower/names.hpp"
#include "grammar/characters.hpp"
#include "grammar/columns.hpp"
#include "runtime/data/cell.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

namespace bip {
namespace {

using formats::lower_case;

std::size_t columns_for(std::size_t width) {
    return width == 0 ? 100 : std::clamp(width, 40UZ, 110UZ);
}

std::string paragraph(std::string_view text, std::size_t indent, std::size_t width) {
    return fmt::format("{:{}}{}\n", "", indent, wrapped(text, indent, columns_for(width)));
}

std::string family_line(std::string_view family, std::size_t width) {
    std::vector<std::string_view> names;
    for (const ManualEntry& entry : manual())
        if (entry.family == family && !std::ranges::contains(names, entry.name))
            names.push_back(entry.name);
    return fmt::format("{}:\n{}", family, paragraph(fmt::to_string(fmt::join(names, " ")), 2, width));
}

std::string parameter_rows(const Builtin& builtin) {
    std::size_t widest = 0;
    for (const Parameter& parameter : builtin.parameters)
        widest = std::max(widest, parameter.name.size());
    std::string rows;
    for (std::size_t i = 0; i < builtin.parameters.size(); ++i)
        rows += fmt::format("{}  {:{}}  {}\n", i == 0 ? "\n" : "", builtin.parameters[i].name, widest,
                            describe_parameter(builtin, i));
    return rows;
}

std::string entry_text(const ManualEntry& entry, std::size_t width) {
    std::string text = entry.form + "\n\n" + paragraph(entry.meaning, 2, width);
    if (entry.builtin)
        text += parameter_rows(*entry.builtin);
    if (!entry.example.empty())
        text += fmt::format("\n  Example: {}\n", entry.example);
    return text + '\n';
}

// Those who know the thing but not its name here ask for `wavelet`, `Sobolev` or `modes`.
std::vector<std::string_view> entries_mentioning(std::string_view word) {
    constexpr std::size_t shortest = 3;
    const std::string wanted = lower_case(word);
    std::vector<std::string_view> names;
    for (const ManualEntry& entry : manual())
        if (wanted.size() >= shortest && !std::ranges::contains(names, entry.name) &&
            lower_case(fmt::format("{} {}", entry.form, entry.meaning)).contains(wanted))
            names.push_back(entry.name);
    return names;
}

Diagnostic no_entry(std::string_view name, std::span<const std::string> other_names) {
    std::vector<std::string> names = help_topics();
    names.append_range(other_names);
    Diagnostic fault{.message = fmt::format("the manual has no entry `{}`", excerpt(name)),
                     .help = suggestion(name, names)};
    if (const auto mentions = entries_mentioning(name); !mentions.empty())
        fault.notes.push_back(fmt::format("it is mentioned under `{}`", fmt::join(mentions, "`, `")));
    else if (fault.help.empty())
        fault.help = "ask for help without a name, to list them all";
    return fault;
}

} // namespace

std::string help_overview(std::size_t width) {
    std::string text;
    std::string_view family;
    for (const ManualEntry& entry : manual())
        if (std::exchange(family, entry.family) != entry.family)
            text += family_line(family, width);
    return text;
}

Result<std::string> help_on(std::string_view name, std::size_t width,
                            std::span<const std::string> other_names) {
    const std::vector<const ManualEntry*> entries = entries_for(name.substr(0, name.find('(')));
    if (entries.empty())
        return std::unexpected(no_entry(name, other_names));
    std::string text;
    for (const ManualEntry* entry : entries)
        text += entry_text(*entry, width);
    return text + family_line(entries.front()->family, width);
}

} // namespace bip
