#include "cli/repl/command_flags.hpp"

#include "cli/flags/flags.hpp"
#include "compiler/fault.hpp"
#include "runtime/run/workers.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

namespace bip::repl {
namespace {

constexpr std::string_view session_seed = "that of `:seed`";

CommandParser parser_into(RunArguments& arguments) {
    CommandParser parser = CommandParser::of_prompt(":run");
    add_run_flags(parser, arguments, session_seed);
    parser.when_chosen(into(arguments.given));
    return parser;
}

CommandParser parser_into(StudyArguments& arguments) {
    CommandParser parser =
        CommandParser::of_prompt(fmt::format(":{}", study_commands[std::to_underlying(arguments.kind)].name));
    add_study_flags(parser, arguments, session_seed);
    return parser;
}

template <typename Arguments>
Arguments with_words(Arguments arguments, std::string_view words) {
    arguments.at_prompt = true;
    const CommandParser parser = parser_into(arguments);
    if (const std::expected<void, std::string> read = parser.read(std::string(words)); !read)
        fail(read.error(), fmt::format("`:help {}` lists the flags", parser.description().name.substr(1)));
    return arguments;
}

} // namespace

RunArguments run_arguments(std::string_view words, std::uint64_t seed) {
    return with_words(RunArguments{.options = {.threads = usable_cores(), .seed = seed}}, words);
}

StudyArguments study_arguments(StudyKind kind, std::string_view words, std::uint64_t seed) {
    return with_words(StudyArguments{.kind = kind, .threads = usable_cores(), .seed = seed}, words);
}

CommandDescription flags_of(std::string_view command) {
    if (command == "run") {
        RunArguments unused;
        return parser_into(unused).description();
    }
    StudyArguments unused{.kind = std::ranges::find(study_commands, command, &StudyCommand::name)->kind};
    return parser_into(unused).description();
}

} // namespace bip::repl
