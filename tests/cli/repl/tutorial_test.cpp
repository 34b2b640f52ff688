// The transcripts in the manual: their commands succeed, and print what is shown but for the numbers.
#include "tests/cli/shell.hpp"

#include <catch2/catch.hpp>

#include <algorithm>
#include <cctype>

namespace bip::testing {
namespace {

// A shell command, with the lines that are typed into it and those that it shows.
struct Step {
    std::string command;
    std::string input;
    std::vector<std::string> shown;
};

std::vector<Step> steps_of(const std::filesystem::path& page) {
    std::vector<Step> steps;
    std::istringstream lines(text_of_file(page));
    bool inside = false;
    for (std::string line; std::getline(lines, line);) {
        if (line.starts_with("```"))
            inside = line == "```console";
        else if (inside && line.starts_with("$ "))
            steps.push_back({line.substr(2)});
        else if (inside && (line.starts_with("bip> ") || line.starts_with("...> ")))
            steps.at(steps.size() - 1).input += line.substr(5) + "\n";
        else if (inside)
            steps.at(steps.size() - 1).shown.push_back(line);
    }
    return steps;
}

// Numbers differ between processors, and so do the pictures drawn from them.
std::string letters_of(std::string text) {
    std::erase_if(text, [](unsigned char byte) { return std::isalpha(byte) == 0; });
    return text;
}

} // namespace

TEST_CASE("the manual's transcripts run") {
    const std::string page = GENERATE(as<std::string>(), "docs/tutorial.md", "docs/prompt.md");
    const std::vector<Step> steps = steps_of(page);
    REQUIRE(!steps.empty());
    const Shell folder;
    for (const Step& step : steps) {
        const Outcome outcome = folder.command(step.command, step.input);
        INFO(page << ": " << step.command << '\n' << outcome.out << outcome.errors);
        REQUIRE(outcome.code == 0);
        const std::string printed = letters_of(outcome.out);
        std::size_t next = 0;
        for (const std::string& line : step.shown) {
            INFO("shown: " << line);
            next = printed.find(letters_of(line), next);
            REQUIRE(next != std::string::npos);
        }
    }
}

} // namespace bip::testing
