// Where modes cannot be searched for, warm-up helps the chains that fit far worse than the best one.
#include "runtime/kernels/general/sweep_kernel.hpp"
#include "runtime/kernels/tempered/tempered.hpp"

#include <bit>
#include <numeric>
#include <ranges>

namespace bip {
namespace {

constexpr std::size_t most_attempts = 5;
constexpr std::size_t moves_in_a_mean = 12;
constexpr double most_informed_for_means = 32;

// Neither kind of help moves a chain towards the best one, so a mode that is heavy for its width keeps its
// chains, and R-hat shows it.
class Restarting final : public Kernel {
public:
    Restarting(const PosteriorRef& posterior, MoveRef move)
        : move_(std::move(move)), sweep_(sweep_kernel(posterior, move_)),
          height_(posterior, posterior->all()), size_(posterior->size()),
          settling_(sweep_->warm_up_rounds(std::nullopt)), rounds_(settling_.size()) {
        const std::size_t total = std::reduce(settling_.begin(), settling_.end());
        while (settling_.size() > 1 && 2 * std::reduce(settling_.begin(), settling_.end()) > total)
            settling_.pop_back();
        std::size_t data = 0;
        for (const Observation& observation : posterior->model->observations)
            data += observation.stated.data->size;
        informed_ = static_cast<double>(std::min(data, size_));
    }

    void pool(std::span<Chain> chains, const Round& finished) const override {
        sweep_->pool(chains, finished);
        if (finished.number + 1 != settling_.size() && finished.number + 1 != rounds_)
            return;
        BlockHeight height = height_;
        // Within one mode, log likelihoods differ by about √informed, and their means over a few moves by
        // half that. To make up the second gap, a mode would have to be 20 times as wide in every informed
        // direction.
        const bool mixes_quickly = informed_ <= most_informed_for_means;
        const auto fit_of = [&](const Chain& chain) {
            return mean_fit(chain, height, mixes_quickly ? moves_in_a_mean : 0);
        };
        const double best = std::ranges::max(chains | std::views::transform(fit_of));
        const double lagging = best - (mixes_quickly ? 1 : 2) * (1 + std::sqrt(informed_));
        const double hopeless = best - 10 - 3 * informed_;
        for (Chain& chain : chains) {
            const auto seed = std::bit_cast<std::uint64_t>(chain.carried.front());
            for (std::size_t attempt = 0; attempt < most_attempts; ++attempt) {
                const double fit = fit_of(chain);
                if (fit >= lagging)
                    break;
                if (fit > hopeless)
                    heat_and_cool(chain, height, Random(seed, attempt));
                else if (const Chain other = settled(seed, attempt); fit_of(other) > hopeless)
                    std::copy_n(other.carried.begin(), size_, chain.carried.begin());
            }
        }
    }

    std::vector<std::size_t> warm_up_rounds(std::optional<std::size_t> total) const override {
        return sweep_->warm_up_rounds(total);
    }
    Chain start(Random& random) const override { return sweep_->start(random); }
    void advance(std::span<Lane> group, const Round& round) const override { sweep_->advance(group, round); }
    std::string description() const override { return sweep_->description(); }

private:
    // The mean log likelihood where the chain is, and after each of so many moves of a copy.
    double mean_fit(Chain copy, BlockHeight& height, std::size_t moves) const {
        const std::span position = std::span(copy.carried).first(size_);
        Random random(std::bit_cast<std::uint64_t>(position.front()), most_attempts);
        Walk walk{position, height(position), 1, &random, &copy};
        const std::unique_ptr<Mover> mover =
            move_->mover(std::span(copy.carried).subspan(size_), {.draws = 1});
        double sum = walk.height.log_likelihood;
        for (std::size_t done = 0; done < moves; ++done) {
            mover->step(walk);
            sum += walk.height.log_likelihood;
        }
        return sum / static_cast<double>(moves + 1);
    }

    // Neal's tempered transition, down to the power 1/50 and back. Its acceptance weighs the modes' masses.
    void heat_and_cool(Chain& chain, BlockHeight& height, Random random) const {
        constexpr int levels = 40;
        Chain trial = chain;
        const std::span position = std::span(trial.carried).first(size_);
        Walk walk{position, height(position), 1, &random, &trial};
        const std::unique_ptr<Mover> mover =
            move_->mover(std::span(trial.carried).subspan(size_), {.draws = 1});
        double log_ratio = 0;
        for (int stage = 1; stage <= 2 * levels; ++stage) {
            const double power =
                std::pow(0.02, static_cast<double>(std::min(stage, 2 * levels - stage)) / levels);
            log_ratio += (power - walk.power) * walk.height.log_likelihood;
            walk.power = power;
            mover->step(walk);
        }
        if (std::log(random.uniform()) < log_ratio)
            std::ranges::copy(position, chain.carried.begin());
    }

    Chain settled(std::uint64_t seed, std::size_t attempt) const {
        Random random(seed, attempt, settling_.size());
        Chain chain = sweep_->start(random);
        for (std::size_t number = 0; number < settling_.size(); ++number) {
            const Round round{.number = number, .draws = settling_[number], .warm_up = true};
            Lane lane{&chain, Random(seed, attempt, number)};
            sweep_->advance({&lane, 1}, round);
            sweep_->pool({&chain, 1}, round);
        }
        return chain;
    }

    MoveRef move_;
    KernelRef sweep_;
    BlockHeight height_;
    std::size_t size_;
    std::vector<std::size_t> settling_; // the first rounds of warm-up, up to half of it
    std::size_t rounds_;
    double informed_ = 0; // the most directions that the data can fix
};

} // namespace

KernelRef restarting_kernel(const PosteriorRef& posterior, MoveRef move) {
    return std::make_shared<Restarting>(posterior, std::move(move));
}

} // namespace bip
