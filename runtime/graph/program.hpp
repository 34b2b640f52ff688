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
        std::size_t size = 0;
        std::size_t place = 0; // of its entries, among those that vary or those that are held
        // The only use of a term passes it the gradient of its sum, so the two share a place.
        std::size_t gradient_place = 0;
        std::size_t first_argument = 0; // among the inputs of all the slots
    };

    void lay_out();

    std::vector<Slot> slots_; // the varying inputs, the held ones, then each step after its inputs
    std::vector<std::size_t> wanted_;
    std::vector<std::size_t> varying_steps_;
    std::size_t varying_count_;
    std::size_t input_count_;
    std::size_t state_size_ = 0;
    std::size_t varying_room_ = 0; // for one state
    std::size_t held_room_ = 0;
};

using ProgramRef = std::shared_ptr<const Program>;

// The weights of one output's entries, in a sum whose gradient is sought.
struct Seed {
    std::size_t wanted = 0;
    std::span<const double> weights;
};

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
    void pull_back(std::span<const Seed> seeds, std::span<double> gradient);

private:
    using Slot = Program::Slot;

    void make_room(std::size_t count);
    std::size_t place_of(const Slot& slot) const;
    std::span<const double> entries(const Slot& slot, std::size_t state) const;
    StepInputs arguments(const Slot& slot) const;
    void compute(const Slot& slot, std::size_t count);
    std::span<double> gradient_of(const Slot& slot);
    std::span<double> gradient_to_add_to(std::size_t slot);
    void pull_through(const Slot& slot);

    ProgramRef program_;
    std::size_t capacity_ = 0;                       // in states
    Buffer values_;                                  // the held slots, then `capacity_` states of each other
    std::vector<std::span<const double>> arguments_; // of every slot, at the first state
    const double* bound_ = nullptr;                  // what they point into: not `values_`, after a copy
    std::vector<std::span<const double>> later_arguments_;
    Buffer gradients_;
    std::vector<char> is_reached_; // whether a slot's gradient has been written, in this pull
    Buffer scratch_;
};

inline Evaluator evaluator_of(const Schedule& schedule) {
    return Evaluator(std::make_shared<const Program>(schedule));
}

} // namespace bip
