// The tridiagonal LDLᵀ factor of a network on a line. Pivots are sums of positive terms, so no contrast of
// conductances loses digits.
#include "runtime/equations/network.hpp"

#include <cmath>

namespace bip {
namespace {

// A circle is solved with its seam held, and the seam's own equation then lifts the solution.
class BandFactor final : public NetworkFactor {
public:
    explicit BandFactor(const Network& line)
        : line_(&line), inverses_(line.nodes()), shares_(line.nodes()), lift_(line.nodes()) {}

    bool factorise(std::span<const double> conductances, double shift) override {
        const std::size_t last = line_->nodes() - 1;
        bool is_positive = true;
        double leak = 0; // the conductance to the ground through the earlier nodes
        for (std::size_t i = 0; i <= last; ++i) {
            const bool is_held = (i == 0 || i == last) && (line_->is_periodic || line_->is_held[i / last]);
            const double grounded = leak + shift * line_->masses[i];
            inverses_[i] = is_held ? 0 : 1 / (grounded + conductances[i]);
            shares_[i] = conductances[i] * inverses_[i];
            leak = is_held ? conductances[i] : grounded * shares_[i];
            is_positive = is_positive && conductances[i] >= 0 && std::isfinite(inverses_[i] + leak);
        }
        if (line_->is_periodic)
            find_lift(shift);
        return is_positive;
    }

    void solve(std::span<const double> right, std::span<double> solution) override {
        sweep(right, solution);
        if (line_->is_periodic)
            add_scaled(solution, dot(lift_, right) / seam_pivot_, lift_);
    }

private:
    void sweep(std::span<const double> right, std::span<double> solution) const {
        double carried = 0;
        double share = 0;
        for (std::size_t i = 0; i < right.size(); ++i) {
            solution[i] = carried = right[i] + share * carried;
            share = shares_[i];
        }
        carried = 0;
        for (std::size_t i = right.size(); i-- > 0;) {
            const double own = solution[i] * inverses_[i];
            solution[i] = carried = own + shares_[i] * carried;
        }
    }

    // The solution that is 1 at the seam, with no other source. Since K · 1 = 0, it is 1 less that for shift
    // · M.
    void find_lift(double shift) {
        sweep(line_->masses, lift_);
        for (double& entry : lift_)
            entry = 1 - shift * entry;
        seam_pivot_ = shift * dot(line_->masses, lift_);
    }

    const Network* line_;
    Buffer inverses_;
    Buffer shares_;
    Buffer lift_;
    double seam_pivot_ = 0;
};

} // namespace

std::unique_ptr<NetworkFactor> band_factor(const Network& line) {
    return std::make_unique<BandFactor>(line);
}

} // namespace bip
