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

    std::vector<std::size_t> warm_up_rounds() const override {
        std::vector<std::size_t> longest;
        for (const MoveRef& move : moves_)
            if (std::vector<std::size_t> own = move->warm_up_rounds();
                std::reduce(own.begin(), own.end()) > std::reduce(longest.begin(), longest.end()))
                longest = std::move(own);
        return longest;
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
