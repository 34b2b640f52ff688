#include "cli/assist/commands.hpp"

#include "cli/assist/help.hpp"
#include "cli/replace_file.hpp"
#include "cli/terminal.hpp"
#include "grammar/characters.hpp"
#include "grammar/format.hpp"
#include "runtime/data/read.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <iostream>

namespace bip {
namespace {

Result<std::string> text_to_format(const std::string& model) {
    return model == "-" ? std::string(std::istreambuf_iterator(std::cin), {}) : read_bytes(model);
}

// Whether the model is now in the standard layout.
bool format_one(const std::string& model, bool check_only) {
    Result<std::string> text = text_to_format(model);
    if (!text) {
        report(text.error());
        return false;
    }
    const Sources sources{{model, *std::move(text)}};
    const std::string& before = sources.front().text;
    const Result<std::string> after = format_model(sources);
    if (!after) {
        report(after.error(), sources);
        return false;
    }
    if (check_only && *after != before) {
        const auto first_change = std::ranges::mismatch(before, *after).in1 - before.begin();
        fmt::print("{}:{}: not formatted\n", printable(model),
                   position_of(sources.front(), static_cast<std::uint32_t>(first_change)).line);
        return false;
    }
    if (model == "-" && !check_only) {
        fmt::print("{}", *after);
    } else if (*after != before) {
        const Result<void> written = replace_file(model, *after);
        if (!written)
            report(written.error());
        return written.has_value();
    }
    return true;
}

} // namespace

Exit help_command(const std::string& topic, const CommandParser& program) {
    const std::vector<std::string> commands = program.command_names();
    if (topic.empty() || std::ranges::contains(commands, topic)) {
        fmt::print("{}", program.usage(topic));
        if (topic.empty())
            fmt::print("{}\n`bip help NAME` explains any of these.\n", help_overview(terminal_width()));
        return Exit::done;
    }
    const Result<std::string> text = help_on(topic, terminal_width(), commands);
    if (!text) {
        report(text.error());
        return Exit::usage;
    }
    fmt::print("{}", *text);
    return Exit::done;
}

Exit format_command(std::span<const std::filesystem::path> models, bool check_only) {
    bool all = true;
    for (const std::filesystem::path& model : models)
        all = format_one(model, check_only) && all;
    return all ? Exit::done : Exit::fault;
}

} // namespace bip
