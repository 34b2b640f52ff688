#include "runtime/kernels/markov/kalman_solver.hpp"

#include "runtime/kernels/markov/smoother.hpp"

namespace bip::markov {
namespace {

class KalmanSolver final : public gaussian::Solver {
public:
    explicit KalmanSolver(Path path)
        : path_(std::make_shared<const Path>(std::move(path))), variances_(path_->unit_variances()),
          smoother_(*path_), steps_(path_->size()) {}

    std::unique_ptr<Solver> copy() const override { return std::make_unique<KalmanSolver>(*this); }

    double condition(Conditioner&, const Conditions& conditions) override {
        path_->read(conditions, terms_);
        return smoother_.condition(terms_, variances_);
    }

    void order_draws(std::size_t count, Random& random) override {
        for (std::size_t draw = 0; draw < count; ++draw) {
            smoother_.draw(steps_, random);
            ordered_.resize(ordered_.size() + steps_.size());
            path_->to_model_order(steps_, std::span(ordered_).last(steps_.size()));
        }
    }

    void collect_draws(Matrix& latents, Random&) override {
        std::swap(latents.values, ordered_);
        ordered_.clear();
    }

    gaussian::Cost cost() const override {
        const double pass =
            gaussian::special_operation * static_cast<double>(path_->size() + path_->data.size());
        return {.evaluation = 3 * pass, .draw = 2 * pass};
    }

    std::string description() const override { return "Kalman's filter"; }

private:
    std::shared_ptr<const Path> path_;
    Variances variances_;
    Terms terms_;
    Smoother smoother_;
    std::vector<double> steps_;
    Buffer ordered_;
};

} // namespace

std::unique_ptr<gaussian::Solver> kalman_solver(Path path) {
    return std::make_unique<KalmanSolver>(std::move(path));
}

} // namespace bip::markov
