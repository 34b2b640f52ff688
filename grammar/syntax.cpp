#include "grammar/syntax.hpp"

#include <utility>

namespace bip::syntax {

std::string_view spelling(Keyword keyword) {
    return keyword_spellings.at(static_cast<std::size_t>(std::to_underlying(keyword)));
}

std::optional<Keyword> keyword_spelt(std::string_view word) {
    for (std::size_t index = 0; index < keyword_spellings.size(); ++index)
        if (keyword_spellings[index] == word)
            return static_cast<Keyword>(index);
    return std::nullopt;
}

} // namespace bip::syntax
