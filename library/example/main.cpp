// How fast does a cup of tea cool? The data come from memory, and the draws go back there.
#include <bip.hpp>

#include <algorithm>
#include <iostream>

int main() try {
    auto problem = bip::InverseProblem::from_text(R"(
        data    t = [0]
        data    y = [0]
        prior   rate ~ lognormal(log(0.05), 1)
        observe y ~ normal(20 + 70 * exp(-rate * t), 0.5)
    )",
                                                  "cooling.bip");
    problem.bind("t", std::vector{2.0, 5.0, 10.0, 20.0});
    problem.bind("y", std::vector{81.1, 69.0, 55.2, 37.0});
    std::cout << problem.check().text;

    const bip::RunResult result = problem.run({.folder = "cooling.out"});
    std::vector<double> rates = result.draws("rate").front();
    std::ranges::sort(rates);
    std::cout << "median rate: " << rates[rates.size() / 2] << " a minute\n";
    return result.converged() ? 0 : 1;
} catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
}
