// How a model's values grow as one coordinate s of the prior goes to infinity.
#pragma once

#include "compiler/check/posterior/rays.hpp"
#include "compiler/check/posterior/reading.hpp"

namespace bip::checking {

inline Expansion any_constant() {
    return Expansion::constant({});
}

class Along {
public:
    Along(Forms& forms, Ray ray);
    Along(const Along&) = delete;
    Along& operator=(const Along&) = delete;
    ~Along() = default;

    Expansion of(const NodeRef& node) { return expand_(node); }
    // Whether every unknown that depends on the ray's is scaled by it, at most linearly.
    bool linear();
    // Of a norm of a node; `square` if it is the L² or Euclidean one.
    std::optional<Expansion> size(const NodeRef& node, bool square);

private:
    bool moves(const NodeRef& node) const { return node->depends_on(ray_.unknown->text); }
    std::optional<std::vector<Range>> slopes_of(const NodeRef& node);
    Expansion of_unknown(const NodeRef& node);
    std::optional<Expansion> of_sum(const NodeRef& node);
    bool misses_hidden_mode(const NodeRef& node);
    std::optional<Expansion> leaf(const NodeRef& node);
    Expansion bound(const NodeRef& node);

    Forms* forms_;
    Analysis* analysis_;
    Ray ray_;
    Expander expand_;
};

} // namespace bip::checking
