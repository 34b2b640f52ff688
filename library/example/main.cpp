// How fast does a cup of tea cool? The solver is a C++ function, and the data and the draws stay in memory.
#include <bip.hpp>

#include <algorithm>
#include <cmath>
#include <iostream>

int main() try {
    const std::vector minutes{2.0, 5.0, 10.0, 20.0};
    auto problem = bip::InverseProblem::from_text(R"(
        data    y = read("temperatures.csv")
        prior   rate ~ lognormal(log(0.05), 1)
        forward G = external("", "cooling", [rate], outputs = length(y), growth = t -> 90)
        observe y ~ normal(G, 0.5)
    )");
    problem.bind("y", std::vector{81.1, 69.0, 55.2, 37.0});
    problem.supply("cooling", [&](std::span<const double> rate, std::span<double> temperatures) {
        for (std::size_t i = 0; i < minutes.size(); ++i)
            temperatures[i] = 20 + 70 * std::exp(-rate[0] * minutes[i]);
    });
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
