// The two Runge–Kutta pairs. In each, the first stage is the step's start and the last is its end.
#pragma once

#include <array>
#include <cstddef>

namespace bip {

inline constexpr std::size_t most_stages = 7;
using StageValues = std::array<double, most_stages>;

// Stage i is Y = y + h · (Σ weights[i][j] · k_j + diagonal · k_i), with k_i = rate(t + h · nodes[i], Y).
struct Tableau {
    std::size_t stages;
    double diagonal;
    double error_order; // the power of h in the estimate
    StageValues nodes;
    std::array<StageValues, most_stages> weights;
    StageValues errors; // the estimate is h · Σ errors[j] · k_j
};

// Dormand and Prince's explicit pair of orders 5 and 4.
inline constexpr Tableau explicit_pair{
    .stages = 7,
    .diagonal = 0,
    .error_order = 5,
    .nodes = {0, 1.0 / 5, 3.0 / 10, 4.0 / 5, 8.0 / 9, 1, 1},
    .weights = {{{},
                 {1.0 / 5},
                 {3.0 / 40, 9.0 / 40},
                 {44.0 / 45, -56.0 / 15, 32.0 / 9},
                 {19372.0 / 6561, -25360.0 / 2187, 64448.0 / 6561, -212.0 / 729},
                 {9017.0 / 3168, -355.0 / 33, 46732.0 / 5247, 49.0 / 176, -5103.0 / 18656},
                 {35.0 / 384, 0, 500.0 / 1113, 125.0 / 192, -2187.0 / 6784, 11.0 / 84}}},
    .errors = {71.0 / 57600, 0, -71.0 / 16695, 71.0 / 1920, -17253.0 / 339200, 22.0 / 525, -1.0 / 40},
};

// The weights that give the state at this fraction of one of its steps, to order 4.
inline StageValues weights_within(double fraction) {
    constexpr StageValues bulges{-12715105075.0 / 11282082432,  0,
                                 87487479700.0 / 32700410799,   -10690763975.0 / 1880347072,
                                 701980252875.0 / 199316789632, -1453857185.0 / 822651844,
                                 69997945.0 / 29380423};
    constexpr StageValues first{1};
    constexpr StageValues ends{1, 0, 0, 0, 0, 0, 1};
    const StageValues& whole = explicit_pair.weights.back();
    const double rest = 1 - fraction;
    StageValues weights;
    for (std::size_t j = 0; j < most_stages; ++j)
        weights[j] = fraction * (whole[j] + rest * (first[j] - whole[j] +
                                                    fraction * (2 * whole[j] - ends[j] + rest * bulges[j])));
    return weights;
}

// Kennedy and Carpenter's L-stable, diagonally implicit pair of orders 4 and 3.
inline constexpr Tableau implicit_pair{
    .stages = 6,
    .diagonal = 1.0 / 4,
    .error_order = 4,
    .nodes = {0, 1.0 / 2, 83.0 / 250, 31.0 / 50, 17.0 / 20, 1},
    .weights = {{{},
                 {1.0 / 4},
                 {8611.0 / 62500, -1743.0 / 31250},
                 {5012029.0 / 34652500, -654441.0 / 2922500, 174375.0 / 388108},
                 {15267082809.0 / 155376265600, -71443401.0 / 120774400, 730878875.0 / 902184768,
                  2285395.0 / 8070912},
                 {82889.0 / 524892, 0, 15625.0 / 83664, 69875.0 / 102672, -2260.0 / 8211}}},
    .errors = {82889.0 / 524892 - 4586570599.0 / 29645900160, 0, 15625.0 / 83664 - 178811875.0 / 945068544,
               69875.0 / 102672 - 814220225.0 / 1159782912, -2260.0 / 8211 + 3700637.0 / 11593932,
               1.0 / 4 - 61727.0 / 225920},
};

} // namespace bip
