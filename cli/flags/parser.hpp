// Reading a command's words into its arguments. CLI11 is slow to compile, so only parser.cpp sees it.
#pragma once

#include "cli/flags/description.hpp"

#include <cstdint>
#include <expected>
#include <functional>
#include <limits>
#include <memory>
#include <optional>

namespace CLI {
class App;
class Option;
} // namespace CLI

namespace bip {

// A flag, or a positional argument if its name has no dash.
class Flag {
public:
    explicit Flag(CLI::Option* option) : option_(option) {}

    const Flag& required() const;
    const Flag& among(const std::vector<std::string>& words) const;
    const Flag& excludes(const Flag& other) const;
    const Flag& needs(const Flag& other) const;

private:
    CLI::Option* option_;
};

// How many values a flag takes: one; one each time; or each time several, between commas.
enum class Repeats { no, yes, with_commas };

// A handle on the program or on one of its commands. What its flags fill must outlive it.
class CommandParser {
public:
    template <typename T>
    using Taker = std::function<void(T)>;
    // A flag's names, such as "-o,--output", the placeholder of its value, and its purpose.
    struct Manual {
        std::string names;
        std::string value;
        std::string purpose;
    };
    struct Counts {
        std::uint64_t least = 0;
        std::uint64_t most = std::numeric_limits<std::uint64_t>::max();
    };

    static CommandParser of_program(const std::string& name, const std::string& purpose,
                                    const std::string& version);
    // It has no --help.
    static CommandParser of_prompt(const std::string& name);
    CommandParser add_command(const std::string& name, const std::string& purpose) const;

    Flag add_switch(const std::string& names, const std::string& purpose, bool& is_on) const;
    // Each value is handed to `take`, which may refuse it with std::invalid_argument.
    Flag add_text(const Manual& manual, const Taker<std::string>& take, Repeats repeats = Repeats::no) const;
    Flag add_count(const Manual& manual, Counts range, const Taker<std::uint64_t>& take,
                   Repeats repeats = Repeats::no) const;
    // Above 0, and below `most`.
    Flag add_positive(const Manual& manual, double most, const Taker<double>& take,
                      Repeats repeats = Repeats::no) const;
    // Called once all the words are read, if this command is chosen, with the long names of the flags typed.
    void when_chosen(const Taker<std::vector<std::string>>& act) const;

    // If the words are wrong, or ask for help or the version, that is printed. It then says whether they were
    // right, and otherwise nothing.
    std::optional<bool> read(int count, char** words) const;
    std::expected<void, std::string> read(const std::string& line) const;

    CommandDescription description() const;
    std::vector<std::string> command_names() const;
    // The usage of the program, or of the command of this name.
    std::string usage(const std::string& command = {}) const;

private:
    CommandParser(std::shared_ptr<CLI::App> root, CLI::App* app) : root_(std::move(root)), app_(app) {}

    std::shared_ptr<CLI::App> root_;
    CLI::App* app_;
};

// Takers that store a value, and that append it.
template <typename Target>
auto into(Target& target) {
    return [&target](auto value) { target = std::move(value); };
}

template <typename Item>
auto onto(std::vector<Item>& list) {
    return [&list](auto value) { list.emplace_back(std::move(value)); };
}

} // namespace bip
