#include "cli/flags/parser.hpp"

#include <CLI/CLI.hpp>
#include <fmt/core.h>

#include <charconv>
#include <cmath>
#include <ranges>

namespace bip {
namespace {

// In decimal digits. CLI11 would wrap -1 round, and read 010 as 8.
template <typename Number>
std::optional<Number> number_spelt(const std::string& text) {
    Number value = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
    return error == std::errc() && end == text.data() + text.size() ? std::optional(value) : std::nullopt;
}

OptionDescription description_of(const CLI::Option& option) {
    OptionDescription description{.purpose = option.get_description(),
                                  .repeats = option.get_expected_max() > 1};
    for (const std::string& name : option.get_snames())
        description.names.push_back("-" + name);
    for (const std::string& name : option.get_lnames())
        description.names.push_back("--" + name);
    // A choice among words has the type `NAME:{a,b}`.
    const std::string type = option.get_type_name();
    if (option.get_items_expected_max() > 0)
        description.value = description.names.empty() ? option.get_name() : type;
    if (const std::size_t first = type.find('{') + 1; first > 0)
        description.choices = type.substr(first, type.find('}') - first) | std::views::split(',') |
                              std::ranges::to<std::vector<std::string>>();
    return description;
}

} // namespace

const Flag& Flag::required() const {
    option_->required();
    return *this;
}

const Flag& Flag::among(const std::vector<std::string>& words) const {
    option_->check(CLI::IsMember(words));
    return *this;
}

const Flag& Flag::excludes(const Flag& other) const {
    option_->excludes(other.option_);
    return *this;
}

const Flag& Flag::needs(const Flag& other) const {
    option_->needs(other.option_);
    return *this;
}

CommandParser CommandParser::of_program(const std::string& name, const std::string& purpose,
                                        const std::string& version) {
    const auto app = std::make_shared<CLI::App>(purpose, name);
    app->set_version_flag("--version", version);
    app->require_subcommand(0, 1);
    return {app, app.get()};
}

CommandParser CommandParser::of_prompt(const std::string& name) {
    const auto app = std::make_shared<CLI::App>("", name);
    app->set_help_flag();
    return {app, app.get()};
}

CommandParser CommandParser::add_command(const std::string& name, const std::string& purpose) const {
    return {root_, app_->add_subcommand(name, purpose)};
}

Flag CommandParser::add_switch(const std::string& names, const std::string& purpose, bool& is_on) const {
    return Flag(app_->add_flag(names, is_on, purpose));
}

Flag CommandParser::add_text(const Manual& manual, const Taker<std::string>& take, Repeats repeats) const {
    const auto take_all = [app = app_, take, name = manual.names.substr(0, manual.names.find(','))](
                              const CLI::results_t& values) {
        try {
            std::ranges::for_each(values, take);
        } catch (const std::invalid_argument& refusal) {
            throw CLI::ValidationError(app->get_option(name)->get_name(), refusal.what());
        }
        return true;
    };
    CLI::Option* option =
        app_->add_option(manual.names, CLI::callback_t(take_all), manual.purpose)->type_name(manual.value);
    if (repeats != Repeats::no)
        option->expected(1, CLI::detail::expected_max_vector_size)
            ->allow_extra_args(option->get_positional());
    if (repeats == Repeats::with_commas)
        option->delimiter(',');
    return Flag(option);
}

Flag CommandParser::add_count(const Manual& manual, Counts range, const Taker<std::uint64_t>& take,
                              Repeats repeats) const {
    const auto take_text = [=](const std::string& text) {
        const std::optional<std::uint64_t> value = number_spelt<std::uint64_t>(text);
        if (!value || *value < range.least || *value > range.most)
            throw std::invalid_argument(
                fmt::format("it must be a whole number from {} to {}", range.least, range.most));
        take(*value);
    };
    return add_text(manual, take_text, repeats);
}

Flag CommandParser::add_positive(const Manual& manual, double most, const Taker<double>& take,
                                 Repeats repeats) const {
    const auto take_text = [=](const std::string& text) {
        const double value = number_spelt<double>(text).value_or(0);
        if (std::isnan(value) || value <= 0 || value >= most)
            throw std::invalid_argument(std::isinf(most) ? "it must be a number above 0"
                                                         : fmt::format("it must lie between 0 and {}", most));
        take(value);
    };
    return add_text(manual, take_text, repeats);
}

void CommandParser::when_chosen(const Taker<std::vector<std::string>>& act) const {
    app_->final_callback([app = app_, act] {
        std::vector<std::string> given;
        for (const CLI::Option* option : app->get_options())
            if (!option->empty())
                given.push_back(option->get_name());
        act(std::move(given));
    });
}

std::optional<bool> CommandParser::read(int count, char** words) const {
    try {
        app_->parse(count, words);
        return std::nullopt;
    } catch (const CLI::ParseError& error) {
        return app_->exit(error) == 0;
    }
}

std::expected<void, std::string> CommandParser::read(const std::string& line) const {
    try {
        app_->parse(line);
        return {};
    } catch (const CLI::ParseError& error) {
        return std::unexpected(error.what());
    }
}

CommandDescription CommandParser::description() const {
    CommandDescription whole{app_->get_name(), app_->get_description()};
    for (const CLI::Option* option : app_->get_options())
        whole.options.push_back(description_of(*option));
    for (CLI::App* command : app_->get_subcommands({}))
        whole.commands.push_back(CommandParser(root_, command).description());
    return whole;
}

std::vector<std::string> CommandParser::command_names() const {
    return {std::from_range, app_->get_subcommands({}) | std::views::transform(&CLI::App::get_name)};
}

std::string CommandParser::usage(const std::string& command) const {
    return command.empty()
               ? app_->get_formatter()->make_help(app_, app_->get_name(), CLI::AppFormatMode::Normal)
               : app_->get_subcommand(command)->help(app_->get_name());
}

} // namespace bip
