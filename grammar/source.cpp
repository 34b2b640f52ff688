#include "grammar/source.hpp"

#include "grammar/characters.hpp"

namespace bip {

Position position_of(const Source& source, std::uint32_t offset) {
    const std::string_view text = source.text;
    const std::size_t first = text.starts_with(byte_order_mark) ? byte_order_mark.size() : 0;
    Position position;
    for (std::size_t at = first; at < offset && at < text.size(); ++at) {
        if (text[at] == '\n' || (text[at] == '\r' && !text.substr(at).starts_with("\r\n")))
            position = {position.line + 1, 1};
        else if (!continues_character(text[at]))
            ++position.column;
    }
    return position;
}

} // namespace bip
