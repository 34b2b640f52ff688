// What is known of one version of a document, and the answers that come from it.
#pragma once

#include "cli/lsp/mentions.hpp"
#include "runtime/problem.hpp"

namespace bip::lsp {

// A change to the text that cures a diagnostic.
struct Cure {
    std::string title;
    Span span;
    std::string replacement;
    const Diagnostic* diagnostic = nullptr; // null if the claim that it proves has no finding
};

class Analysis {
public:
    explicit Analysis(Problem compiled);

    Problem problem;
    Outline outline;
    std::vector<Mention> mentions;

    // These run the check when first called. There is no certificate unless the model is whole and has an
    // unknown; the diagnostics are the faults, or else the check's findings.
    const Certificate* certificate();
    const Diagnostics& diagnostics();
    std::vector<Cure> cures();

private:
    void run_check();

    std::optional<Certificate> certificate_;
    std::optional<Diagnostics> diagnostics_;
};

struct Hover {
    Span span;
    std::string markdown;
};

std::optional<Hover> hover_at(Analysis& analysis, std::uint32_t offset);

// A built-in's or a keyword's entries in the manual, as Markdown.
std::string manual_markdown(std::string_view name);

struct Signature {
    struct Parameter {
        std::size_t begin = 0; // in the label
        std::size_t end = 0;
        std::string meaning;
    };

    std::string label;
    std::string meaning;
    std::vector<Parameter> parameters;
    std::optional<std::size_t> active;
};

// Of the call that is open at the end of the text: one for each overload.
std::vector<Signature> signatures_after(std::string_view before_cursor, const Outline& outline);

} // namespace bip::lsp
