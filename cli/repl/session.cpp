#include "cli/repl/session.hpp"

#include "grammar/parse.hpp"
#include "grammar/tokens.hpp"

#include <algorithm>
#include <ranges>
#include <set>

namespace bip::repl {
namespace {

using syntax::Statement;

std::string without_blanks(std::string_view text) {
    std::string joined;
    for (const Token& token : tokens_of(text))
        if (token.kind != Token::Kind::comment && token.kind != Token::Kind::line_break)
            joined += token.text;
    return joined;
}

// What follows a statement on its last line, if that holds a comment.
std::string_view comment_after(const Outline& outline, const Statement& statement) {
    const std::string_view rest = outline.text({0, statement.span.end, outline.lines_of(statement).end});
    return rest.contains('#') ? rest.substr(0, rest.find_first_of("\r\n")) : std::string_view();
}

} // namespace

Problem problem_of(const Session& session, std::span<const std::string> questions) {
    const auto assignments = std::views::values(session.pins) | std::ranges::to<std::vector>();
    Problem problem = compile_problem(session.path, session.text, assignments, questions,
                                      RuntimeHost::connected(session.path.parent_path(), session.hosts));
    // Lines are counted as `:show` gives them, and no longer as in the file.
    problem.request.sources.front().name = "session";
    for (const std::uint32_t source : problem.request.assignments)
        problem.request.sources[source].name = ":set";
    return problem;
}

Outline::Outline(std::string text) : sources_{{"", std::move(text)}} {
    Diagnostics ignored;
    file_ = parse_file(sources_, 0, ignored);
}

std::string Outline::key_of(const Statement& statement) const {
    return statement.observed ? "observe " + without_blanks(text(statement.observed->span))
                              : statement.name.text;
}

const Statement* Outline::find(std::string_view key) const {
    const std::vector<Token> tokens = tokens_of(key);
    std::string wanted(key);
    if (tokens.size() > 1 && tokens.front().text == "observe")
        wanted = "observe " + without_blanks({tokens[1].text.begin(), key.end()});
    const auto found = std::ranges::find(file_.statements, wanted,
                                         [this](const Statement& statement) { return key_of(statement); });
    return found == file_.statements.end() ? nullptr : &*found;
}

const Statement* Outline::around(Span span) const {
    const auto found = std::ranges::find_if(file_.statements, [&](const Statement& statement) {
        return span.source == 0 && statement.span.begin <= span.begin && span.begin < statement.span.end;
    });
    return found == file_.statements.end() ? nullptr : &*found;
}

Span Outline::lines_of(const Statement& statement) const {
    const std::string_view whole = sources_.front().text;
    const std::size_t begin = whole.substr(0, statement.span.begin).find_last_of("\r\n") + 1;
    std::size_t end = std::min(whole.find_first_of("\r\n", statement.span.end), whole.size());
    end = std::min(end + (whole.substr(end).starts_with("\r\n") ? 2 : 1), whole.size());
    return {0, static_cast<std::uint32_t>(begin), static_cast<std::uint32_t>(end)};
}

std::vector<const Statement*> Outline::needed_by(std::string_view expression) const {
    std::vector<const Statement*> needed;
    std::set<std::string> seen;
    const auto scan = [&](std::string_view part) {
        const bool simulates = part.contains("simulate");
        for (const Token& token : tokens_of(part)) {
            const std::string name(token.text);
            for (const std::string& key : {name, simulates ? "observe " + name : name})
                if (token.kind == Token::Kind::name && seen.insert(key).second)
                    if (const Statement* statement = find(key))
                        needed.push_back(statement);
        }
    };
    scan(expression);
    for (std::size_t next = 0; next < needed.size();)
        scan(text(needed[next++]->span));
    return needed;
}

Session with_statement(Session session, const Outline& typed) {
    const Statement& statement = typed.statements().front();
    const std::string_view comment = comment_after(typed, statement);
    const std::string written = std::string(typed.text(statement.span)).append(comment);
    const Outline outline(session.text);
    if (const Statement* earlier = outline.find(typed.key_of(statement))) {
        const std::size_t old_comment = comment.empty() ? 0 : comment_after(outline, *earlier).size();
        session.text.replace(earlier->span.begin, earlier->span.end - earlier->span.begin + old_comment,
                             written);
        session.text.insert(outline.lines_of(*earlier).begin, session.comments);
    } else {
        const bool opens_paragraph = !session.comments.empty() && !session.text.empty();
        session.text += (opens_paragraph ? "\n" : "") + session.comments + written + "\n";
    }
    session.comments.clear();
    return session;
}

Session without_statement(Session session, std::string_view key) {
    const Outline outline(session.text);
    const Span lines = outline.lines_of(*outline.find(key));
    session.text.erase(lines.begin, lines.end - lines.begin);
    session.pins.erase(std::string(key));
    return session;
}

} // namespace bip::repl
