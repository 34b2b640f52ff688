// Each entry of a small array as an affine form in atoms: the entries that are not affine in anything
// simpler.
#pragma once

#include "compiler/check/values/analysis.hpp"

#include <map>

namespace bip::checking {

struct Form {
    Real constant = 0;
    std::map<std::size_t, Real> terms; // by atom

    void add(const Form& other, const Real& factor);
};

// If one of them is constant.
std::optional<Form> product(const Form& a, const Form& b);

struct Atom {
    NodeRef node;
    std::size_t entry = 0;
};

class Forms {
public:
    explicit Forms(Analysis& analysis) : analysis(analysis) {}

    // A number spreads: each of its entries is its only one.
    const Form& of(const NodeRef& node, std::size_t entry);
    // Those of the first `count` entries; fewer if that is too much work.
    std::vector<Form> leading(const NodeRef& node, std::size_t count);
    const Atom& atom(std::size_t index) const { return atoms_[index]; }
    // Too much work was done for anything more to be opened up.
    bool exhausted() const { return work_ > 60'000; }

    Analysis& analysis;

private:
    Form derive(const NodeRef& node, std::size_t entry);
    std::string identity(const NodeRef& node, std::size_t entry);

    std::map<std::pair<Hash, std::size_t>, Form> known_;
    std::map<std::string, std::size_t> indexes_;
    std::vector<Atom> atoms_;
    std::size_t work_ = 0;
};

// Gaussian elimination on equations `form = 0`, in exact or enclosed arithmetic.
class Elimination {
public:
    // Adds an equation, and returns what is left of it after those before.
    Form add(const Form& form);
    Form reduced(Form form) const;
    std::size_t rank() const { return pivots_.size(); } // at least
    // Whether every equation so far is exactly implied by those counted in the rank.
    bool exact() const { return exact_; }
    bool inconsistent() const { return inconsistent_; }

private:
    std::vector<std::pair<std::size_t, Form>> pivots_; // each with coefficient 1 at its atom
    bool exact_ = true;
    bool inconsistent_ = false;
};

} // namespace bip::checking
