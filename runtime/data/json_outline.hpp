// JSON text with its numbers taken out, since a general parser reads those slowly.
#pragma once

#include <span>
#include <string>
#include <vector>

namespace bip::formats {

class JsonOutline {
public:
    explicit JsonOutline(std::string_view original);

    // A 0 stands for each run of numbers between commas. NaN and Infinity, which Stan and Python also write
    // bare, are quoted. Those aside, it is valid JSON just if the original is.
    const std::string& text() const { return text_; }
    // The numbers of each 0, in turn. Never empty.
    std::span<const double> next_run();
    std::size_t original_offset(std::size_t offset) const;

private:
    struct Match {
        std::size_t own = 0;
        std::size_t original = 0;
    };

    std::size_t take_run(std::string_view rest, bool may_go_on);

    std::string text_;
    std::vector<Match> matches_{Match{0, 0}}; // offsets from which the two texts are alike again
    std::vector<double> numbers_;
    std::vector<std::size_t> run_starts_{0};
    std::size_t runs_given_ = 0;
};

} // namespace bip::formats
