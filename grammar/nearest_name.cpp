// The name that a misspelt one most likely stands for.
#include "grammar/characters.hpp"
#include "grammar/diagnostic.hpp"

#include <algorithm>

namespace bip {
namespace {

std::u32string folded(std::string_view name) {
    std::u32string codes;
    while (const auto character = first_character(name)) {
        const char32_t code = character->code;
        codes += code >= 'A' && code <= 'Z' ? code - 'A' + 'a' : code;
        name.remove_prefix(character->bytes);
    }
    return codes;
}

// Insertions, deletions, replacements and swaps of neighbours each count as one slip.
std::size_t slips_between(const std::u32string& a, const std::u32string& b) {
    std::vector<std::size_t> older(b.size() + 1);
    std::vector<std::size_t> previous = older;
    std::vector<std::size_t> row = older;
    for (std::size_t i = 0; i <= a.size(); ++i) {
        older.swap(previous);
        previous.swap(row);
        for (std::size_t j = 0; j <= b.size(); ++j) {
            if (i == 0 || j == 0) {
                row[j] = i + j;
                continue;
            }
            row[j] =
                std::min({previous[j] + 1, row[j - 1] + 1, previous[j - 1] + (a[i - 1] == b[j - 1] ? 0 : 1)});
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                row[j] = std::min(row[j], older[j - 2] + 1);
        }
    }
    return row.back();
}

} // namespace

std::optional<std::string> nearest_name(std::string_view name, std::span<const std::string> candidates) {
    constexpr std::size_t longest_name = 200; // the comparison is quadratic
    if (name.size() > longest_name)
        return std::nullopt;
    const std::u32string wanted = folded(name);
    std::optional<std::string> nearest;
    std::size_t fewest = std::min(wanted.size() / 3, 3UZ) + 1;
    for (const std::string& candidate : candidates) {
        if (candidate == name || candidate.size() > longest_name)
            continue;
        if (const std::size_t slips = slips_between(wanted, folded(candidate)); slips < fewest) {
            fewest = slips;
            nearest = candidate;
        }
    }
    return nearest;
}

} // namespace bip
