// Breaking and indenting one statement. A line's indent, and whether it may be broken at a word, depend only
// on the lines above, and breaks are added until each line fits or has no such word: hence a second pass adds
// none.
#include "grammar/layout.hpp"

#include "grammar/columns.hpp"
#include "grammar/words.hpp"

namespace bip::grammar {
namespace {

using enum Role;

constexpr std::size_t width = 110;
constexpr std::size_t step = 4;
constexpr std::size_t deepest_good_indent = 64;

class Layout {
public:
    Layout(std::span<const Token> tokens, std::size_t margin)
        : words_(words_of(tokens)), places_(words_.size()), margin_(margin) {}

    void add_to(Lines& lines) {
        for (std::size_t first = 0; first < words_.size();) {
            const std::size_t end = place_line(first);
            if (first > 0)
                add_gap(lines, words_[first].gap,
                        words_[first].role == closer ? inner_indent(first) : places_[first].column);
            std::string& code = lines.emplace_back().code;
            for (std::size_t at = first, column = 0; at < end; column = end_of(at++))
                code.append(places_[at].column - column, ' ').append(words_[at].token.text);
            first = end;
        }
    }

private:
    struct Place {
        std::size_t column = 0;
        std::size_t line_indent = 0;
    };

    std::size_t length_of(std::size_t at) const { return characters_in(words_[at].token.text); }
    std::size_t end_of(std::size_t at) const { return places_[at].column + length_of(at); }

    // A bracket hangs if its line ends with it.
    bool hangs(std::size_t at) const {
        return *words_[at].opener + 1 == at || words_[*words_[at].opener + 1].breaks;
    }

    // Of the items in the word's bracket.
    std::size_t inner_indent(std::size_t at) const {
        if (!words_[at].opener)
            return margin_;
        const Place& bracket = places_[*words_[at].opener];
        return hangs(at) ? bracket.line_indent + step : bracket.column + 1;
    }

    // If a line starts at this word.
    std::size_t indent_of(std::size_t at) const {
        const Word& word = words_[at];
        if (word.role == closer)
            return hangs(at) ? places_[*word.opener].line_indent : places_[*word.opener].column;
        if (word.anchor < at)
            return places_[word.anchor].column;
        return inner_indent(at) + (words_[at - 1].role == definer ? step : 0);
    }

    // Of a break before this word, by what it follows: the lower, the looser. Nothing if it cannot be made.
    std::optional<std::size_t> tightness(std::size_t at) const {
        const Word& before = words_[at - 1];
        const std::size_t nesting = 10 * words_[at].depth;
        if (words_[at].role == closer)
            return std::nullopt;
        if (before.role == comma)
            return nesting;
        if (before.role == spaced_operator && (before.token.is("+") || before.token.is("-")))
            return nesting + 2;
        if (before.role == spaced_operator)
            return nesting + (std::string_view("*/@").contains(before.token.text) ? 4 : 1);
        // These two cost a line and free little of the next, so they lose to commas one bracket further in.
        if (before.role == definer)
            return nesting + 25;
        return before.role == opener ? std::optional(nesting + 18) : std::nullopt;
    }

    // Whether the operand that starts here would fit on a line of its own.
    bool operand_fits(std::size_t first) const {
        std::size_t column = indent_of(first);
        for (std::size_t at = first; at < words_.size() && column <= width; ++at) {
            if (at > first && (words_[at].breaks || tightness(at).value_or(-1UZ) <= tightness(first)))
                break;
            column += length_of(at) + (at > first && words_[at].spaced ? 1 : 0);
        }
        return column <= width;
    }

    std::optional<std::size_t> cost_of_break(std::size_t at) const {
        const std::optional<std::size_t> cost = tightness(at);
        if (!cost || indent_of(at) >= places_[at].column)
            return std::nullopt;
        const bool in_vain = words_[at - 1].role == spaced_operator && !operand_fits(at);
        return *cost + (in_vain ? 11 : 0) + (indent_of(at) > deepest_good_indent ? 40 : 0);
    }

    // Gives the word after the line's last.
    std::size_t place_line(std::size_t first) {
        const std::size_t indent = first == 0 ? margin_ : indent_of(first);
        places_[first] = {first == 0 ? 0 : indent, indent};
        std::optional<std::size_t> best;
        std::size_t least = -1UZ;
        std::size_t at = first + 1;
        for (; at < words_.size() && !words_[at].breaks; ++at) {
            places_[at] = {at == 1 ? margin_ : end_of(at - 1) + (words_[at].spaced ? 1 : 0), indent};
            if (const std::optional<std::size_t> cost = cost_of_break(at); cost && *cost <= least) {
                least = *cost;
                best = at;
            }
            if (end_of(at) > width && best) {
                words_[*best].breaks = true;
                words_[*best].gap = {};
                return *best;
            }
        }
        return at;
    }

    std::vector<Word> words_;
    std::vector<Place> places_;
    std::size_t margin_;
};

} // namespace

void add_statement(Lines& lines, std::span<const Token> tokens, std::size_t margin) {
    Layout(tokens, margin).add_to(lines);
}

} // namespace bip::grammar
