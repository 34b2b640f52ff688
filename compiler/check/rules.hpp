// The rules that the check cites, and what one application of a rule gives. docs/theory.md states each by
// name.
#pragma once

#include "compiler/check/certificate.hpp"

namespace bip::checking {

struct Rule {
    std::string_view name;
    std::string_view source;
};

namespace rules {

inline constexpr Rule finite_prior{"finite-prior", "a proper law of finitely many numbers"};
inline constexpr Rule finite_terms{"finite-terms", "interval arithmetic over the index"};
inline constexpr Rule sequence_test{"sequence-test", "Kolmogorov's three-series theorem"};
inline constexpr Rule trigonometric{"trigonometric-series", "Kahane; Salem and Zygmund; Marcus and Pisier"};
inline constexpr Rule wavelet{"wavelet-series", "the wavelet characterisation of Besov spaces"};
inline constexpr Rule legendre{"legendre-series", "the norms of Legendre polynomials; Markov's inequality"};
inline constexpr Rule obstruction{"basis-obstruction", "a line meets a subspace at most once"};
inline constexpr Rule levy_paths{"levy-paths", "Sato, Theorem 21.9; Schilling"};
inline constexpr Rule grid_prior{"grid-prior", "integration along a spanning tree"};
inline constexpr Rule independent_sum{"independent-sum", "symmetrisation"};
inline constexpr Rule fixed_shift{"fixed-shift", "the tests of series, without random signs"};
inline constexpr Rule operators{"operator-bounds", "the bound of each operator, composed"};
inline constexpr Rule point_values{"point-values", "the Itô–Nisio theorem"};
inline constexpr Rule out_of_range{"out-of-range", "an event of positive probability"};
inline constexpr Rule regular_noise{"regular-noise", "a bounded density with a Lipschitz root"};
inline constexpr Rule bounded_likelihood{"bounded-likelihood", "dominated convergence"};
inline constexpr Rule log_scale{"log-scale", "regular noise on the logarithm of the data"};
inline constexpr Rule counts{"counts", "a probability is at most 1"};
inline constexpr Rule bounded_support{"bounded-support", "the mass that the prior gives to a box"};
inline constexpr Rule unknown_scale{"unknown-scale", "negative moments of the noise scale"};
inline constexpr Rule no_fit{"no-fit", "a residual that stays away from 0"};
inline constexpr Rule exact_fit{"exact-fit", "the integral over small noise scales"};
inline constexpr Rule almost_all_data{"almost-all-data", "Tonelli's theorem"};
inline constexpr Rule moments_against_growth{"moments-against-growth",
                                             "Hosseini; Sullivan; Hölder's inequality"};
inline constexpr Rule runaway{"runaway-coordinate", "Tonelli's theorem along one coordinate"};
inline constexpr Rule truncation{"truncation", "Vitali's theorem, and the size of the dropped terms"};
inline constexpr Rule prior_moments{"prior-moments", "Hoffmann-Jørgensen; Fernique; Kruglov"};
inline constexpr Rule observed_moments{"observed-moments", "the decay of the noise density"};
inline constexpr Rule faint_modes{"faint-modes", "a sum over disjoint events"};
inline constexpr Rule premise{"premise", "a claim is judged only when those that it rests on hold"};

} // namespace rules

std::span<const Rule* const> all_rules();

// A change to the model's text that may repair a claim. It is offered only once the check has tried it.
struct Edit {
    Span span;
    std::string replacement;
    std::string advice; // what the change does, for the help line
};

struct Judgement {
    Status status = Status::unproved;
    const Rule* rule = &rules::premise;
    std::string reason;
    std::optional<Span> span;
    std::string label;              // beside the marked place
    std::vector<std::string> notes; // the steps of the derivation
    std::vector<Edit> edits;        // in order of preference; `{}` in a replacement stands for the old text

    bool proved() const { return status == Status::proved; }
    bool refuted() const { return status == Status::refuted; }
};

} // namespace bip::checking
