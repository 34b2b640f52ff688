// `:show`, `:save` and `:load`.
#include "cli/repl/model_file.hpp"
#include "cli/repl/prompt.hpp"
#include "cli/repl/words.hpp"
#include "cli/replace_file.hpp"
#include "compiler/fault.hpp"
#include "grammar/characters.hpp"
#include "runtime/data/read.hpp"

#include <fmt/format.h>

#include <ranges>

namespace bip::repl {
namespace {

namespace fs = std::filesystem;

fs::path identity_of(const fs::path& file) {
    return fs::weakly_canonical(fs::absolute(file));
}

// Before the file's name or after it.
bool take_force(std::string_view& arguments) {
    constexpr std::string_view flag = "--force";
    if (arguments == flag || arguments.starts_with("--force "))
        arguments.remove_prefix(flag.size());
    else if (arguments.ends_with(" --force"))
        arguments.remove_suffix(flag.size());
    else
        return false;
    return true;
}

} // namespace

void Prompt::show(std::string_view key) {
    const Outline outline(session_.text);
    const syntax::Statement* statement = outline.find(key);
    if (!key.empty() && !statement)
        fail(fmt::format("the model has no statement `{}`", excerpt(key)));
    std::string text = statement ? std::string(outline.text(outline.lines_of(*statement)))
                                 : session_.text + session_.comments;
    for (const auto& [name, assignment] : session_.pins)
        if (key.empty() || key == name)
            text += "# :set " + printable(assignment) + "\n";
    fmt::print("{}", printable_lines(text));
}

void Prompt::load(std::string_view file) {
    load_model({path_in(file)});
}

// The last run stays if it is of this file or of this posterior.
void Prompt::load_model(const ModelArguments& model) {
    const std::string bytes = or_refuse(read_bytes(model.path));
    Session next{.path = model.path,
                 .file = model.path,
                 .text = bytes,
                 .hosts = session_.hosts,
                 .seed = session_.seed};
    if (next.text.starts_with(byte_order_mark))
        next.text.erase(0, byte_order_mark.size());
    if (!next.text.empty() && !next.text.ends_with('\n'))
        next.text += '\n';
    for (const std::string& assignment : model.assignments)
        add_pin(next, assignment);
    const Standing standing(next);
    if (!standing.faults.empty()) {
        Sources sources = standing.problem.request.sources;
        sources.front().name = model.path.string();
        throw Refusal(standing.faults, std::move(sources));
    }
    const fs::path file = identity_of(model.path);
    if (session_.run && ((!session_.file.empty() && file == identity_of(session_.file)) ||
                         session_.run->posterior == posterior_hash(standing.problem.compilation.model)))
        next.run = session_.run;
    own_files_[file] = hash_of(bytes);
    described_.clear();
    fmt::print("{}", standing_text(standing, described_));
    keep(std::move(next));
}

// Without --force, only text that this prompt has seen is replaced.
void Prompt::save(std::string_view arguments) {
    const bool forced = take_force(arguments);
    const fs::path path = trimmed(arguments).empty() ? session_.file : path_in(arguments);
    if (path.empty())
        fail("`:save` needs a file", "as in `:save model.bip`");
    if (Outline(session_.text).statements().empty())
        fail("there are no statements to save");
    const ModelFile file = model_file(session_, path);
    const fs::path identity = identity_of(path);
    if (!forced && fs::exists(path)) {
        const bool is_own = own_files_.contains(identity);
        const std::string present = fs::is_regular_file(path) ? or_refuse(read_bytes(path)) : "?";
        if (!present.empty() && present != file.text && !(is_own && own_files_[identity] == hash_of(present)))
            fail(fmt::format(fmt::runtime(is_own ? "{} has changed on disk, so it is not replaced"
                                                 : "{} exists, so it is not replaced"),
                             path.string()),
                 "choose another name, or add `--force`");
    }
    if (Result<void> written = replace_file(path, file.text); !written)
        throw Fault(std::move(written.error()));
    own_files_[identity] = hash_of(file.text);
    // An `:undo` keeps the new name, unless it goes back past a `:load`.
    for (Step& step : earlier_ | std::views::reverse | std::views::take_while([&](const Step& one) {
                          return one.session.path == session_.path;
                      }))
        step.session.file = path;
    session_.file = path;

    fmt::print("saved {}\n", printable(path.string()));
    if (!file.set_aside.empty())
        fmt::print("  saved as comments, since they wait for other statements: {}\n",
                   printable(fmt::format("{}", fmt::join(file.set_aside, ", "))));
    if (!session_.pins.empty())
        fmt::print("  what `:set` gave is not saved: {}\n",
                   printable(fmt::format("{}", fmt::join(std::views::keys(session_.pins), ", "))));
}

} // namespace bip::repl
