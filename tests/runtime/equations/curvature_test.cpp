// The start and metric for many data.
#include "tests/support/model_text.hpp"
#include "tests/support/sampled.hpp"

#include <catch2/catch.hpp>

namespace bip::testing {

// The data inform all 300 directions, none of them an entry's own, with curvatures from 1e2 to 1e7. Warm-up
// alone could learn only 128 of them.
TEST_CASE("a large block under many data is sampled rightly, in few steps") {
    const std::string model = R"(
data y = simulate(seed = 1)
prior v ~ iid(normal(), 300)
observe y ~ normal(cumsum(v), 0.05)
report r = concat(v[[1, 100, 300]], [mean(v), (v[2] - v[3])^2]))";
    const Draws exact = last_report(planned(model, "gaussian").value(), 1000, 1);
    std::vector<Estimate> truth(5);
    for (std::size_t entry = 0; entry < truth.size(); ++entry)
        truth[entry] = exact.mean(entry);
    const Target target = planned(model, "hmc").value();
    for (const std::uint64_t seed : {1, 2}) {
        const Draws draws = last_report(target, 250, seed);
        CHECK(worst_score(draws, truth) < 4.5);
        CHECK(draws.mean(1).error < 4 * truth[1].error);
    }
}

} // namespace bip::testing
