#include "runtime/kernels/general/sweep_kernel.hpp"

#include <numeric>

namespace bip {
namespace {

struct Movers final : Mover {
    void step(Walk& walk) override {
        for (const std::unique_ptr<Mover>& mover : each)
            mover->step(walk);
    }

    std::vector<std::unique_ptr<Mover>> each;
};

class InTurn final : public Move {
public:
    explicit InTurn(Moves moves) : moves_(std::move(moves)) {
        for (const MoveRef& move : moves_) {
            first_.append_range(move->first_tuning());
            offsets_.push_back(first_.size());
        }
    }

    std::vector<double> first_tuning() const override { return first_; }

    std::unique_ptr<Mover> mover(std::span<double> tuning, const Round& round) const override {
        auto movers = std::make_unique<Movers>();
        for (std::size_t i = 0; i < moves_.size(); ++i)
            movers->each.push_back(moves_[i]->mover(part(tuning, i), round));
        return movers;
    }

    void pool(std::span<const std::span<double>> tunings, const Round& finished) const override {
        for (std::size_t i = 0; i < moves_.size(); ++i) {
            std::vector<std::span<double>> parts;
            for (const std::span<double> tuning : tunings)
                parts.push_back(part(tuning, i));
            moves_[i]->pool(parts, finished);
        }
    }

    // A move may need each of its rounds, so the list that has most is lengthened to the longest total.
    std::vector<std::size_t> warm_up_rounds() const override {
        std::vector<std::size_t> rounds;
        std::size_t longest = 0;
        for (const MoveRef& move : moves_) {
            std::vector<std::size_t> own = move->warm_up_rounds();
            longest = std::max(longest, std::reduce(own.begin(), own.end()));
            if (own.size() > rounds.size())
                rounds = std::move(own);
        }
        const std::size_t total = std::reduce(rounds.begin(), rounds.end());
        for (std::size_t& length : rounds)
            length = length * longest / total;
        return rounds;
    }

    std::string description() const override {
        std::string text;
        for (const MoveRef& move : moves_)
            text += (text.empty() ? "" : "; ") + move->description();
        return text;
    }

private:
    std::span<double> part(std::span<double> tuning, std::size_t move) const {
        return tuning.subspan(offsets_[move], offsets_[move + 1] - offsets_[move]);
    }

    Moves moves_;
    std::vector<double> first_;
    std::vector<std::size_t> offsets_{0};
};

} // namespace

MoveRef in_turn(Moves moves) {
    return moves.size() == 1 ? moves.front() : std::make_shared<InTurn>(std::move(moves));
}

} // namespace bip
