// A graph scheduled as a flat list of steps. A Program is immutable and shared; each thread has its own
// Evaluator.
#pragma once

#include "runtime/graph/value.hpp"

namespace bip {

struct Schedule {
    std::vector<Value> varying; // inputs; a state holds their entries in this order
    std::vector<Value> wanted;
    std::vector<Value> held; // the other inputs. What depends only on these is computed when they are set
    bool fuse = true;        // multiply out chains of linear maps where that pays over many runs
};

class Program {
public:
    explicit Program(const Schedule& schedule);

    std::size_t state_size() const { return state_size_; }

private:
    friend class Evaluator;

    struct Slot {
        Value vertex;
        OperatorRef map; // the vertex's own, or a chain that ends in it
        std::vector<std::size_t> inputs;
        bool varies = false;
    };

    std::vector<Slot> slots_; // the varying inputs, the held ones, then each step after its inputs
    std::vector<std::size_t> wanted_;
    std::size_t varying_count_;
    std::size_t input_count_;
    std::size_t state_size_ = 0;
};

using ProgramRef = std::shared_ptr<const Program>;

class Evaluator {
public:
    explicit Evaluator(ProgramRef program);

    void hold(std::span<const double> entries);
    // Of `count` states, one after another. Linear maps take them all at once.
    void run(std::span<const double> states, std::size_t count = 1);
    std::span<const double> output(std::size_t wanted, std::size_t state = 0) const;

    // The gradient of weights · output with respect to the varying inputs, at the first state of the last
    // run.
    void pull_back(std::size_t wanted, std::span<const double> weights, std::span<double> gradient);

private:
    std::span<const double> entries(std::size_t slot, std::size_t state) const;
    void compute(std::size_t slot, std::size_t count);
    void gather_arguments(std::size_t slot, std::size_t state);
    void pull_through(std::size_t slot);

    ProgramRef program_;
    std::vector<Buffer> values_;
    std::vector<Buffer> gradients_;
    std::vector<std::span<const double>> arguments_;
    Buffer scratch_;
};

inline Evaluator evaluator_of(const Schedule& schedule) {
    return Evaluator(std::make_shared<const Program>(schedule));
}

} // namespace bip
