// The manual's entries: those of the syntax are here, and the built-ins bring their own.
#include "cli/assist/help.hpp"
#include "compiler/ir/builtin.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

namespace bip {
namespace {

std::vector<ManualEntry> syntax_entries() {
    constexpr std::string_view statements = "Statements";
    constexpr std::string_view symbols = "Constants and symbols";
    return {
        {"domain", statements, "domain NAME = DOMAIN", "Names the set on which functions live.",
         "domain I = interval(0, 1)"},
        {"basis", statements, "basis NAME = BASIS",
         "Names an orthonormal basis of L², in which a prior is expanded.", "basis W = haar(circle())"},
        {"data", statements, "data NAME = VALUES",
         "Names known values: `read(…)`, a literal or `simulate(…)`.", "data y = [0.3, -0.1, 0.2]"},
        {"let", statements, "let NAME = EXPR",
         "Names anything: a constant, a function, a law, or a value computed from unknowns. The order of "
         "definitions is free.",
         "let decay = k -> (1 + k)^-2"},
        {"prior", statements, "prior NAME [in SPACE] ~ LAW",
         "Declares an unknown and its prior, whose parameters may depend on other unknowns. A stated space "
         "is "
         "a claim for the check; without one, the check finds a space that serves the forward map.",
         "prior u in L2 ~ levy(interval(), increments = cauchy(0, 1), modes = 200)"},
        {"forward", statements, "forward NAME = EXPR", "Names the prediction without noise.",
         "forward G = convolve(u, gaussian(0.02))(d.t)"},
        {"noise", statements, "noise NAME ~ LAW",
         "One independent draw for each datum (one joint draw for `mvnormal`), fresh in each `observe`.",
         "noise eta ~ normal(0, 0.03)"},
        {"observe", statements, "observe DATA = EXPR",
         "Ties data to an expression that is affine in its one noise, and names it once: `G + eta`, `G * "
         "eta` "
         "or `G * (1 + eta)`. Missing entries of the data are dropped.",
         "observe d.y = G + eta"},
        {"observe", statements, "observe DATA ~ LAW",
         "States the likelihood itself: any law with a density, or a `potential`.",
         "observe d.count ~ poisson(G)"},
        {"report", statements, "report NAME = EXPR",
         "Names a quantity to save, summarise and plot beside the unknowns.", "report total = integral(u)"},
        {"pi", symbols, "pi", "The number π.", "2 * pi"},
        {"inf", symbols, "inf", "Infinity, for a bound or an exponent.", "truncated(normal(), 0, inf)"},
        {"in", symbols, "prior NAME in SPACE ~ LAW",
         "Claims that the prior's draws lie in this space. The check proves or refutes it.",
         "prior u in H(1) ~ matern(cosine(interval()), smoothness = 1.5, length = 0.2, modes = 128)"},
        {"~", symbols, "NAME ~ LAW", "Has the law. It follows `prior`, `noise` and `observe`.",
         "prior sigma ~ half_normal(1)"},
        {"->", symbols, "x -> EXPR", "A function. Several parameters stand in brackets.",
         "(x, y) -> x^2 + y^2"},
        {"@", symbols, "A @ B", "The matrix product; `*` multiplies entry by entry.",
         "[[1, 2], [3, 4]] @ [1, 1]"},
        {"^", symbols, "a^b", "The power, entry by entry. It groups to the right, and `-2^2` is −4.", "2^-3"},
    };
}

std::vector<ManualEntry> all_entries() {
    std::vector<ManualEntry> entries = syntax_entries();
    for (const Builtin& builtin : all_builtins())
        if (!builtin.internal)
            entries.push_back({std::string(builtin.spelling()), builtin.family, signature_of(builtin),
                               builtin.manual, builtin.example, &builtin});
    return entries;
}

std::string_view in_words(Takes takes) {
    switch (takes) {
    case Takes::anything:
        return "a value";
    case Takes::number:
        return "a number";
    case Takes::array:
        return "a number, vector or matrix";
    case Takes::quantity:
        return "a number, vector, matrix or field";
    case Takes::field:
        return "a field";
    case Takes::domain:
        return "a domain";
    case Takes::basis:
        return "a basis";
    case Takes::law:
        return "a law";
    case Takes::string:
        return "a string";
    case Takes::space:
        return "a space";
    case Takes::function:
    case Takes::formula:
        return "a function or a value";
    }
    std::unreachable();
}

} // namespace

std::span<const ManualEntry> manual() {
    static const std::vector<ManualEntry> entries = all_entries();
    return entries;
}

std::vector<const ManualEntry*> entries_for(std::string_view name) {
    std::vector<const ManualEntry*> found;
    for (const ManualEntry& entry : manual())
        if (entry.name == name)
            found.push_back(&entry);
    return found;
}

std::vector<std::string> help_topics() {
    std::vector<std::string> names;
    for (const ManualEntry& entry : manual())
        if (!std::ranges::contains(names, entry.name))
            names.push_back(entry.name);
    return names;
}

std::string describe_parameter(const Builtin& builtin, std::size_t position) {
    const Parameter& parameter = builtin.parameters[position];
    std::string words(in_words(parameter.takes));
    if (parameter.known)
        words += ", free of unknowns";
    if (!parameter.fallback.empty())
        words += fmt::format("; {} if left out", parameter.fallback);
    else if (parameter.optional)
        words += "; may be left out";
    return words;
}

} // namespace bip
