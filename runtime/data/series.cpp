#include "runtime/data/series.hpp"

#include "grammar/characters.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace bip::formats {
namespace {

std::string why_unreadable(const Cell& cell) {
    if (cell.kind == Cell::Kind::too_large)
        return fmt::format("{} is too large; numbers end at 1.79e308", excerpt(cell.text));
    const bool grouped = starts_like_a_number(cell.text) &&
                         cell.text.find_first_of(",' ") != std::string_view::npos &&
                         cell.text.find_first_not_of("0123456789+-.,' ") == std::string_view::npos;
    return fmt::format("\"{}\" is not a number{}", excerpt(cell.text),
                       grouped ? "; write one number in each entry, with no thousands separators" : "");
}

} // namespace

void Series::note(Mark& mark, std::string_view text) const {
    if (!mark.seen) {
        mark.seen = true;
        mark.first_index = values.size();
        mark.first_text = text;
    }
    mark.certain = mark.certain || !may_group_thousands(text);
}

void Series::inspect(const Cell& cell) {
    if (cell.kind == Cell::Kind::text || cell.kind == Cell::Kind::too_large) {
        if (!bad_)
            bad_ = {values.size(), why_unreadable(cell)};
    } else if (cell.decimal_comma) {
        note(comma_, cell.text);
    } else if (!point_.certain && std::ranges::contains(cell.text, '.')) {
        note(point_, cell.text);
    }
}

void Series::add_to(DecimalEvidence& evidence) const {
    evidence.points = evidence.points || point_.certain;
    evidence.commas = evidence.commas || comma_.certain;
}

std::optional<BadEntry> Series::first_bad_entry(DecimalEvidence evidence) const {
    if (bad_)
        return bad_;
    if (point_.seen && comma_.seen) {
        const auto [earlier, later] = std::ranges::minmax(point_, comma_, {}, &Mark::first_index);
        return BadEntry{later.first_index,
                        fmt::format(R"("{}" follows "{}"; use one decimal mark, and no thousands separators)",
                                    excerpt(later.first_text), excerpt(earlier.first_text))};
    }
    const bool commas_likely = evidence.commas || evidence.semicolons;
    const bool doubtful_comma = comma_.seen && !comma_.certain && (evidence.points || !commas_likely);
    const bool doubtful_point =
        point_.seen && !point_.certain && (evidence.commas || (evidence.semicolons && !evidence.points));
    if (!doubtful_comma && !doubtful_point)
        return std::nullopt;
    const Mark& mark = doubtful_comma ? comma_ : point_;
    return BadEntry{
        mark.first_index,
        fmt::format("\"{}\" is ambiguous: its mark may be decimal or set off thousands; drop the mark, "
                    "or add a 0 if it is decimal",
                    mark.first_text)};
}

} // namespace bip::formats
