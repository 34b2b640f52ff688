// Builds a model on a path, with the dense matrix that says the same.
#pragma once

#include "runtime/kernels/tuned.hpp"
#include "tests/support/linear_fixture.hpp"

#include <numeric>

namespace bip::testing {

struct PathFixture : LinearFixture {
    // Step t takes latent t, and datum i sees step i.
    PathFixture(std::size_t steps, const std::vector<double>& data, std::size_t hyper_count)
        : LinearFixture(steps, data, hyper_count),
          path{std::vector<std::size_t>(steps), std::vector(steps, 1.0),
               std::vector<std::size_t>(data.size()), std::vector(data.size(), 1.0)} {
        std::ranges::iota(path.latents, 0UZ);
        std::ranges::iota(path.seen, 0UZ);
    }

    // Call it once `path` is final.
    void fill_matrix() {
        const std::size_t steps = path.latents.size();
        matrix = Matrix(path.seen.size(), steps);
        for (std::size_t i = 0; i < matrix.rows; ++i)
            for (std::size_t t = 0; t < steps && path.seen[i] != MarkovPath::nowhere; ++t) {
                const double in_mean =
                    path.first_is_mean && t > 0 ? 1 - static_cast<double>(t) / static_cast<double>(steps) : 0;
                matrix(i, path.latents[t]) =
                    path.weights[i] * path.gains[t] * ((t <= path.seen[i] ? 1 : 0) - in_mean);
            }
    }

    Draws sample(std::size_t draws, std::uint64_t seed) const {
        return run_chains(*markov_kernel(build(), path).value(), model.state_size, draws, seed);
    }

    MarkovPath path;
};

} // namespace bip::testing
