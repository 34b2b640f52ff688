// Statements, expressions, and the commands that change or run the model.
#include "cli/repl/prompt.hpp"

#include "cli/repl/command_flags.hpp"
#include "cli/repl/questions.hpp"
#include "cli/repl/words.hpp"
#include "cli/run/resume.hpp"
#include "cli/terminal.hpp"
#include "compiler/fault.hpp"
#include "grammar/characters.hpp"
#include "grammar/parse.hpp"
#include "grammar/tokens.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <utility>

namespace bip::repl {
namespace {

// A keyword is also a legal name, so `noise * 2` is an expression if `noise` is defined.
bool is_statement(const std::string& entry, const Session& session) {
    const std::vector<Token> tokens = tokens_of(entry);
    const std::string_view first = tokens.front().text;
    if (!syntax::keyword_spelt(first))
        return tokens.size() > 1 && is_name(first) &&
               (tokens[1].is("=") || tokens[1].is("~") || tokens[1].kind == Token::Kind::name);
    Diagnostics faults;
    parse_expression({{"", entry}}, 0, faults);
    return !faults.empty() || Outline(session.text).find(first) == nullptr;
}

} // namespace

void add_pin(Session& session, const std::string& assignment) {
    const Sources sources{{":set", assignment}};
    Diagnostics faults;
    const syntax::Statement statement = parse_assignment(sources, 0, faults);
    if (!faults.empty())
        throw Refusal(faults, sources);
    session.pins[statement.name.text] = assignment;
}

bool Prompt::attempt(const std::function<void()>& work, const std::string& place) {
    Refusal refusal({}, {});
    try {
        work();
        std::fflush(stdout);
        return true;
    } catch (const Refusal& raised) {
        refusal = raised;
    } catch (const Fault& fault) {
        refusal.diagnostics = {fault.diagnostic};
    } catch (const std::bad_alloc&) {
        refusal.diagnostics = {{.message = "there is not enough memory for this"}};
    } catch (const std::exception& error) {
        refusal.diagnostics = {{.message = error.what()}};
    }
    report_all(refusal.diagnostics, refusal.sources);
    if (!place.empty())
        fmt::print(stderr, "  = at {}\n", place);
    return false;
}

bool Prompt::open(const ModelArguments& model) {
    const bool opened = attempt([&] { load_model(model); }, {});
    earlier_.clear();
    return opened;
}

bool Prompt::take(const std::string& entry, const std::string& place) {
    entry_ = trimmed(entry);
    return attempt([this] { interpret(); }, place);
}

void Prompt::interpret() {
    const std::vector<Token> tokens = tokens_of(entry_);
    if (tokens.empty())
        return;
    if (tokens.front().kind == Token::Kind::comment) {
        Diagnostics faults;
        const Sources sources{{"input", entry_}};
        if (!parse_file(sources, 0, faults).statements.empty() || !faults.empty())
            throw Refusal(faults, sources);
        session_.comments += entry_ + "\n";
    } else if (tokens.front().is(":")) {
        command(without_comments(entry_));
    } else if (is_statement(entry_, session_)) {
        define();
    } else if (std::ranges::contains(std::array{"help", "quit", "exit"}, entry_) &&
               Outline(session_.text).find(entry_) == nullptr) {
        fail(fmt::format("`{}` is not defined", entry_), "commands start with a colon: `:help`, `:quit`");
    } else {
        fmt::print("{}", answer_text(session_, without_comments(entry_)));
    }
}

void Prompt::define() {
    const Sources sources{{"input", entry_}};
    Diagnostics faults;
    const std::size_t count = parse_file(sources, 0, faults).statements.size();
    if (!faults.empty())
        throw Refusal(faults, sources);
    if (count != 1)
        fail("a line holds one statement");
    const Outline typed(entry_);
    const syntax::Statement& statement = typed.statements().front();
    const std::string key = typed.key_of(statement);
    const Outline before(session_.text);
    Session next = with_statement(session_, typed);
    const bool was_set = next.pins.erase(key) > 0;
    described_.erase(key);
    adopt(std::move(next), key);

    if (was_set)
        fmt::print("`{}` is no longer set\n", excerpt(key));
    // A new left side, such as log(y) for y, may have been meant to replace the old.
    const auto other =
        std::ranges::find(before.statements(), syntax::Keyword::observe, &syntax::Statement::keyword);
    if (statement.observed && before.find(key) == nullptr && other != before.statements().end())
        fmt::print("`{0}` stays too; `:drop {0}` removes it\n", excerpt(before.key_of(*other)));
}

void Prompt::adopt(Session next, std::string_view key) {
    const Standing standing(next);
    require_no_new_fault(standing, session_, key);
    fmt::print("{}", standing_text(standing, described_));
    keep(std::move(next));
}

void Prompt::keep(Session next) {
    earlier_.push_back({std::exchange(session_, std::move(next)), entry_});
}

void Prompt::undo(std::string_view) {
    if (earlier_.empty())
        fail("there is nothing to undo");
    Step step = std::move(earlier_.back());
    earlier_.pop_back();
    const bool alters_model = step.session.text != session_.text || step.session.pins != session_.pins;
    session_ = std::move(step.session);
    fmt::print("took back `{}`\n{}", excerpt(step.entry),
               alters_model ? standing_text(Standing(session_), described_) : "");
}

void Prompt::drop(std::string_view key) {
    if (Outline(session_.text).find(key) == nullptr)
        fail(fmt::format("the model has no statement `{}`", excerpt(key)),
             "give its name, or `observe` and its left side");
    adopt(without_statement(session_, key));
}

void Prompt::set(std::string_view assignment) {
    Session next = session_;
    add_pin(next, std::string(assignment));
    const Standing standing(next);
    const Sources& sources = standing.problem.request.sources;
    for (const Diagnostic& fault : standing.problem.compilation.diagnostics)
        if (fault.span && fault.span->source != 0 && sources[fault.span->source].text == assignment)
            throw Refusal({fault}, sources);
    adopt(std::move(next));
}

void Prompt::unset(std::string_view name) {
    Session next = session_;
    if (name.empty())
        next.pins.clear();
    else if (next.pins.erase(std::string(name)) == 0)
        fail(fmt::format("`{}` is not set", excerpt(name)));
    adopt(std::move(next));
}

void Prompt::seed(std::string_view number) {
    if (number.empty()) {
        fmt::print("seed {}\n", session_.seed);
        return;
    }
    Session next = session_;
    const auto [end, error] = std::from_chars(number.begin(), number.end(), next.seed);
    if (error != std::errc() || end != number.end())
        fail("a seed is a whole number from 0 to 2^64 − 1");
    keep(std::move(next));
}

Problem Prompt::whole_problem() const {
    Problem problem = problem_of(session_);
    if (!problem.compilation.diagnostics.empty())
        throw Refusal(problem.compilation.diagnostics, problem.request.sources);
    if (problem.compilation.model.priors.empty() && !session_.pins.empty())
        fail("the model has no unknowns that are not set", "`:unset` frees them");
    return problem;
}

void Prompt::check(std::string_view) {
    if (Problem problem = whole_problem(); check_problem(problem, {}) == Exit::fault)
        throw Refusal({}, {});
}

void Prompt::explain(std::string_view) {
    if (Problem problem = whole_problem(); check_problem(problem, {.explain = true}) == Exit::fault)
        throw Refusal({}, {});
}

void Prompt::run(std::string_view flags) {
    RunArguments arguments = run_arguments(flags, session_.seed);
    Problem problem = whole_problem();
    if (ModelArguments model{problem.path}; arguments.options.resume)
        if (const Result<void> found = adopt_earlier_run(model, arguments); !found)
            throw Fault(found.error());
    const RunEnd end = run_problem(problem, arguments);
    if (!end.outcome)
        throw Refusal({}, {});
    Model sampled = problem.compilation.model;
    const Hash posterior = posterior_hash(sampled);
    if (arguments.choices.prior_only)
        sampled.likelihoods.clear();
    Session next = session_;
    next.run = std::make_shared<const LastRun>(
        keep_run(std::move(sampled), *end.plan.model, arguments.options, *end.outcome), posterior,
        arguments.choices.prior_only, end.plan.subject.forced);
    keep(std::move(next));
}

void Prompt::study(StudyKind kind, std::string_view flags) {
    const StudyArguments arguments = study_arguments(kind, flags, session_.seed);
    Problem problem = whole_problem();
    if (const Exit exit = study_problem(problem, arguments);
        exit != Exit::done && exit != Exit::not_converged)
        throw Refusal({}, {});
}

void Prompt::forget(std::string_view) {
    if (!session_.run)
        fail("there is no run to forget");
    Session next = session_;
    next.run.reset();
    keep(std::move(next));
}

void Prompt::plot(std::string_view arguments) {
    fmt::print("{}", plot_text(session_, arguments));
}

void Prompt::quit(std::string_view) {
    has_quit_ = true;
}

} // namespace bip::repl
