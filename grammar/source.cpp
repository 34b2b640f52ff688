#include "grammar/source.hpp"

namespace bip {

Position position_of(const Source& source, std::uint32_t offset) {
    Position position;
    for (const char byte : std::string_view(source.text).substr(0, offset)) {
        const bool continues_character = (static_cast<unsigned char>(byte) & 0xC0U) == 0x80U;
        if (byte == '\n')
            position = {position.line + 1, 1};
        else if (!continues_character)
            ++position.column;
    }
    return position;
}

} // namespace bip
