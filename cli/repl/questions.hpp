// Expressions put to a session, and their draws under its last run or else under the prior.
#pragma once

#include "cli/repl/session.hpp"
#include "runtime/ask/draws.hpp"

namespace bip::repl {

class Questions {
public:
    // Throws a Refusal if one is faulty or uses an undefined name. The name of a noise stands for its law.
    Questions(const Session& session, std::vector<std::string> texts);

    std::size_t size() const { return texts_.size(); }
    const std::string& text(std::size_t question) const { return texts_[question]; }
    const NodeRef& node(std::size_t question) const { return problem_.compilation.answers[question]; }
    // A law gives a new unknown; anything else is itself.
    const NodeRef& quantity(std::size_t question) const { return quantities_[question]; }
    bool is_random(std::size_t question) const { return !quantities_[question]->known(); }

    Problem& problem() { return problem_; }
    const Problem& problem() const { return problem_; }
    const Sources& sources() const { return problem_.request.sources; }

    // Null unless the questions have an unknown of the last run.
    const LastRun* run() const { return run_; }

    // Of the random questions, in their order.
    JointDraws draws(bool for_picture) const;
    // Where those draws came from: "under the prior (4000 draws, seed 1)".
    std::string origin_text(const JointDraws& draws) const;
    // Why they should not be trusted; empty if there is no reason.
    std::string warning(const JointDraws& draws) const;

private:
    std::vector<std::string> texts_;
    Problem problem_;
    std::vector<NodeRef> quantities_;
    std::uint64_t seed_;
    const LastRun* run_ = nullptr;
    bool is_stale_ = false;
};

// answers.cpp: an expression's type and shape, and a short summary.
std::string answer_text(const Session& session, const std::string& expression);

// plot_command.cpp: what `:plot` prints. With `> FILE.svg`, it writes the file.
std::string plot_text(const Session& session, std::string_view arguments);

} // namespace bip::repl
