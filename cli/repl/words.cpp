#include "cli/repl/words.hpp"

#include "grammar/characters.hpp"
#include "grammar/tokens.hpp"

#include <cstdlib>

namespace bip::repl {
namespace {

constexpr std::string_view blanks = " \t\r\n";

} // namespace

std::string_view trimmed(std::string_view text) {
    text.remove_prefix(std::min(text.find_first_not_of(blanks), text.size()));
    return text.substr(0, text.find_last_not_of(blanks) + 1);
}

std::string without_comments(std::string_view text) {
    std::string code;
    const auto* next = text.begin();
    for (const Token& token : tokens_of(text)) {
        const auto* const begin = token.text.begin();
        if (token.kind != Token::Kind::comment ||
            (begin != text.begin() && !blanks.contains(*std::prev(begin))))
            continue;
        code.append(next, begin);
        next = token.text.end();
    }
    return std::string(trimmed(code.append(next, text.end())));
}

std::vector<std::string> split_at_commas(std::string_view text) {
    std::vector<std::string> parts;
    const auto* next = text.begin();
    int depth = 0;
    for (const Token& token : tokens_of(text)) {
        depth += static_cast<int>(token.opens()) - static_cast<int>(token.closes());
        if (depth == 0 && token.is(",")) {
            parts.emplace_back(trimmed({next, token.text.begin()}));
            next = token.text.end();
        }
    }
    if (const std::string_view last = trimmed({next, text.end()}); !last.empty())
        parts.emplace_back(last);
    return parts;
}

std::filesystem::path path_in(std::string_view text) {
    text = trimmed(text);
    if (text.size() > 1 && text.starts_with('"') && text.ends_with('"'))
        text = text.substr(1, text.size() - 2);
    const char* const home = secure_getenv("HOME");
    return text.starts_with("~/") && home != nullptr ? home + std::string(text.substr(1)) : std::string(text);
}

std::string printable_lines(std::string_view text) {
    std::string lines;
    while (!text.empty()) {
        const std::size_t end = std::min(text.find_first_of("\r\n"), text.size());
        lines += printable(text.substr(0, end)) + "\n";
        text.remove_prefix(std::min(end + (text.substr(end).starts_with("\r\n") ? 2 : 1), text.size()));
    }
    return lines;
}

} // namespace bip::repl
