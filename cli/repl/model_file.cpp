#include "cli/repl/model_file.hpp"

#include <algorithm>
#include <ranges>

namespace bip::repl {
namespace {

namespace fs = std::filesystem;
using syntax::Expression;
using syntax::Form;

using Checksums = std::map<std::string, std::string>;

// The strings given to `read`, and those elsewhere that were read as paths, in the order of the text.
void find_paths(const Expression& expression, const Checksums& read, std::vector<const Expression*>& paths) {
    const bool reads = expression.form == Form::call && expression.children.front().form == Form::name &&
                       expression.children.front().text == "read";
    for (const Expression& child : expression.children) {
        if (child.form != Form::string)
            find_paths(child, read, paths);
        else if (reads || (expression.form != Form::index && read.contains(child.text)))
            paths.push_back(&child);
    }
    if (expression.form == Form::string && read.contains(expression.text))
        paths.push_back(&expression);
}

fs::path folder_of(const fs::path& file) {
    return fs::weakly_canonical(fs::absolute(file).parent_path());
}

// Backslashes escape only before a quote.
std::string string_literal(std::string_view text) {
    std::string literal = "\"";
    std::size_t backslashes = 0;
    for (const char character : text) {
        if (character == '"')
            literal.append(backslashes + 1, '\\');
        backslashes = character == '\\' ? backslashes + 1 : 0;
        literal += character;
    }
    return literal.append(backslashes, '\\') + '"';
}

std::string with_paths_from(const Session& session, const fs::path& folder) {
    std::string text = session.text;
    const fs::path origin = folder_of(session.path);
    if (origin == folder)
        return text;
    const Checksums read = problem_of(session).compilation.model.checksums;
    const Outline outline(text);
    std::vector<const Expression*> paths;
    for (const syntax::Statement& statement : outline.statements()) {
        if (statement.observed)
            find_paths(*statement.observed, read, paths);
        find_paths(statement.value, read, paths);
    }
    for (const Expression* string : paths | std::views::reverse) {
        const fs::path path = string->text;
        if (path.is_relative())
            text.replace(
                string->span.begin, string->span.end - string->span.begin,
                string_literal(
                    (folder_of(origin / path) / path.filename()).lexically_proximate(folder).string()));
    }
    return text;
}

std::string as_comment(std::string_view lines) {
    std::string comment;
    for (const char character : lines) {
        if (comment.empty() || comment.ends_with('\n') || (comment.ends_with('\r') && character != '\n'))
            comment += "# ";
        comment += character;
    }
    return comment;
}

// Whether there was one. What uses it then waits in its turn.
bool set_aside_one(Session& session, std::vector<std::string>& keys) {
    const Problem problem = problem_of(session);
    const Diagnostics& diagnostics = problem.compilation.diagnostics;
    const auto waiting = std::ranges::find_if(
        diagnostics, [](const Diagnostic& diagnostic) { return !diagnostic.awaited.empty(); });
    if (waiting == diagnostics.end())
        return false;
    const Outline outline(session.text);
    const syntax::Statement& statement = *outline.around(*waiting->span);
    const Span lines = outline.lines_of(statement);
    session.text.replace(lines.begin, lines.end - lines.begin, as_comment(outline.text(lines)));
    keys.push_back(outline.key_of(statement));
    return true;
}

} // namespace

ModelFile model_file(const Session& session, const fs::path& destination) {
    Session saved{.path = destination,
                  .text =
                      with_paths_from({.path = session.path, .text = session.text}, folder_of(destination))};
    ModelFile file;
    while (set_aside_one(saved, file.set_aside)) {
    }
    file.text = saved.text + session.comments;
    return file;
}

} // namespace bip::repl
