#include "grammar/diagnostic.hpp"

#include "grammar/characters.hpp"
#include "grammar/columns.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace bip {
namespace {

constexpr std::size_t widest_line = 160; // characters; a longer line is cut around the marked place
constexpr std::size_t context = 40;

struct Style {
    std::string_view title;
    std::string_view code; // of the terminal's colour
};

Style style_of(Severity severity) {
    if (severity == Severity::error)
        return {"error", "1;31"};
    return severity == Severity::warning ? Style{"warning", "1;33"} : Style{"note", "1;36"};
}

std::string painted(std::string_view text, std::string_view code, bool colour) {
    return colour ? fmt::format("\x1B[{}m{}\x1B[0m", code, text) : std::string(text);
}

// The bytes that the first `count` characters take.
std::size_t bytes_of(std::string_view text, std::size_t count) {
    for (std::size_t at = 0; at < text.size(); ++at)
        if (!continues_character(text[at]) && count-- == 0)
            return at;
    return text.size();
}

// The first line of a span, ready to print.
struct MarkedLine {
    std::string before;
    std::string marked;
    std::string after;
};

void shorten(MarkedLine& line) {
    const std::size_t lead = characters_in(line.before);
    if (lead + characters_in(line.marked) + characters_in(line.after) <= widest_line)
        return;
    if (lead > context)
        line.before = "…" + line.before.substr(bytes_of(line.before, lead - context));
    if (const std::size_t kept = bytes_of(line.marked, widest_line - 2 * context);
        kept < line.marked.size()) {
        line.marked.resize(kept);
        line.after = "…";
    } else if (characters_in(line.after) > context) {
        line.after = line.after.substr(0, bytes_of(line.after, context)) + "…";
    }
}

MarkedLine marked_line(std::string_view text, Span span) {
    const std::size_t begin = std::min<std::size_t>(span.begin, text.size());
    std::string_view before = text.substr(0, begin);
    before.remove_prefix(before.find_last_of("\r\n") + 1);
    if (before.starts_with(byte_order_mark))
        before.remove_prefix(byte_order_mark.size());
    const std::string_view rest = text.substr(begin, text.find_first_of("\r\n", begin) - begin);
    const std::string_view marked = rest.substr(0, span.end - span.begin);
    MarkedLine line{printable(before), printable(marked), printable(rest.substr(marked.size()))};
    shorten(line);
    return line;
}

// Later lines of a text line up after `indent` spaces.
std::string paragraph(std::string_view text, std::size_t indent) {
    std::string lines;
    for (std::size_t end = text.find('\n'); end != std::string_view::npos; end = text.find('\n')) {
        lines += printable(text.substr(0, end)) + '\n' + std::string(indent, ' ');
        text.remove_prefix(end + 1);
    }
    return lines + printable(text);
}

} // namespace

std::string render(const Diagnostic& diagnostic, const Sources& sources, bool colour) {
    const Style style = style_of(diagnostic.severity);
    std::string text = fmt::format("{}: {}\n", painted(style.title, style.code, colour),
                                   painted(paragraph(diagnostic.message, 2), "1", colour));
    std::string margin = " ";
    if (diagnostic.span && diagnostic.span->source < sources.size()) {
        const Source& source = sources[diagnostic.span->source];
        const Position position = position_of(source, diagnostic.span->begin);
        const MarkedLine line = marked_line(source.text, *diagnostic.span);
        std::string mark(std::max(characters_in(line.marked), 1UZ), '^');
        if (!diagnostic.label.empty())
            mark += ' ' + printable(diagnostic.label);
        margin.assign(std::to_string(position.line).size(), ' ');
        text +=
            fmt::format("{}--> {}:{}:{}\n", margin, printable(source.name), position.line, position.column);
        text += fmt::format("{} | {}{}{}\n", position.line, line.before, line.marked, line.after);
        text += fmt::format("{} | {}{}\n", margin, std::string(characters_in(line.before), ' '),
                            painted(mark, style.code, colour));
    }
    for (const std::string& note : diagnostic.notes)
        text += fmt::format("{} = {}\n", margin, paragraph(note, margin.size() + 3));
    if (!diagnostic.help.empty())
        text += fmt::format("{} = {}: {}\n", margin, painted("help", "1", colour),
                            paragraph(diagnostic.help, margin.size() + 3));
    return text;
}

} // namespace bip
