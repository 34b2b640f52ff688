#include "cli/repl/questions.hpp"

#include "cli/interrupt.hpp"
#include "grammar/characters.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace bip::repl {
namespace {

std::vector<std::string> with_noises_as_laws(const Session& session, std::vector<std::string> texts) {
    const Outline outline(session.text);
    for (std::string& text : texts)
        if (const syntax::Statement* statement = outline.find(text);
            statement && statement->keyword == syntax::Keyword::noise)
            text = outline.text(statement->value.span);
    return texts;
}

// The faults of the questions, and those of the statements that they need.
Diagnostics faults_behind(const Problem& problem) {
    const Sources& sources = problem.request.sources;
    const Outline outline(sources.front().text);
    std::string mentioned;
    for (const Source& source : std::span(sources).subspan(1))
        mentioned += source.text + "\n";
    const std::vector<const syntax::Statement*> needed = outline.needed_by(mentioned);
    Diagnostics faults = problem.compilation.diagnostics;
    std::erase_if(faults, [&](const Diagnostic& fault) {
        return fault.span && fault.span->source == 0 &&
               !std::ranges::contains(needed, outline.around(*fault.span));
    });
    return faults.empty() ? problem.compilation.diagnostics : faults;
}

} // namespace

Questions::Questions(const Session& session, std::vector<std::string> texts)
    : texts_(std::move(texts)), problem_(problem_of(session, with_noises_as_laws(session, texts_))),
      seed_(session.seed) {
    is_stale_ = session.run && session.run->posterior != posterior_hash(problem_.compilation.model);
    if (is_stale_)
        problem_.compilation =
            compile_with_unknowns(problem_.request, problem_.host, session.run->kept.model);
    if (std::ranges::any_of(problem_.compilation.answers, &Node::failed))
        throw Refusal(faults_behind(problem_), sources());

    // The names have a space, so that no prior can share them.
    for (const NodeRef& answer : problem_.compilation.answers) {
        const std::string name = size() == 1 ? "a draw" : fmt::format("draw {}", quantities_.size() + 1);
        quantities_.push_back(answer->type.law ? draw_of_law(answer, name) : answer);
    }
    const auto is_asked = [&](const Prior& prior) {
        return std::ranges::any_of(quantities_,
                                   [&](const NodeRef& asked) { return asked->depends_on(prior.name()); });
    };
    if (session.run && std::ranges::any_of(session.run->kept.model.priors, is_asked))
        run_ = session.run.get();
}

JointDraws Questions::draws(bool for_picture) const {
    DrawRequest request{.run = run_ ? &run_->kept : nullptr,
                        .seed = seed_,
                        .for_picture = for_picture,
                        .stopped = [] { return caught_signal() != 0; }};
    for (std::size_t question = 0; question < size(); ++question)
        if (is_random(question))
            request.quantities.push_back(quantity(question));
    return or_refuse(draws_of(request), sources());
}

std::string Questions::origin_text(const JointDraws& draws) const {
    const std::string doubt = warning(draws);
    std::string text;
    if (!run_) {
        text = fmt::format("under the prior ({} draws, seed {})", draws.count(), seed_);
    } else {
        text = fmt::format("under the last run{} ({} draws)", run_->prior_only ? ", of the prior" : "",
                           draws.count());
        const Model whole = with_unknowns_of(problem_.compilation.answers, run_->kept.model);
        for (const Prior& prior : std::span(whole.priors).subspan(run_->kept.model.priors.size()))
            text += fmt::format(", with `{}` from its prior", excerpt(prior.name()));
    }
    text += doubt.empty() ? "" : "; " + doubt;
    return run_ && is_stale_ ? text + "\n  `:run` again, or `:forget` the run to see the prior" : text;
}

std::string Questions::warning(const JointDraws& draws) const {
    std::vector<std::string_view> doubts;
    if (run_ && is_stale_)
        doubts.emplace_back("stale: the model has changed since");
    if (run_ && run_->forced)
        doubts.emplace_back("FORCED: the check does not admit the model");
    if (!draws.converged)
        doubts.emplace_back("NOT converged");
    return fmt::format("{}", fmt::join(doubts, "; "));
}

} // namespace bip::repl
