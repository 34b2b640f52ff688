// Sums K from the groups' terms, the noise and the zero sums.
#include "runtime/kernels/collapsed/covariance.hpp"

#include <cmath>
#include <map>

namespace bip::collapsed {
namespace {

constexpr std::size_t most_groups = 8;

// Nothing, unless the values are one multiple of the reference.
std::optional<double> common_ratio(std::span<const double> values, std::span<const double> reference) {
    const auto largest = std::ranges::max_element(reference);
    const double ratio = values[static_cast<std::size_t>(largest - reference.begin())] / *largest;
    const auto follows = [&](double value, double before) { return same_to_rounding(value, ratio * before); };
    return std::ranges::equal(values, reference, follows) ? std::optional(ratio) : std::nullopt;
}

} // namespace

Covariance::Covariance(const Problem& problem) : problem_(&problem) {
    std::map<int, std::size_t> places;
    for (std::size_t j = 0; j < problem.latent_count(); ++j) {
        const std::size_t next = std::min(places.size(), most_groups - 1);
        const std::size_t place = places.try_emplace(problem.model->scale_groups[j], next).first->second;
        groups_.resize(std::max(groups_.size(), place + 1));
        groups_[place].latents.push_back(j);
    }
}

double Covariance::update(Group& group, const Likelihood& likelihood, std::span<const double> variances) {
    const std::size_t rank = likelihood.kept_data().size();
    const std::span scales = likelihood.scales();
    std::vector<double> weights(group.latents.size());
    std::ranges::transform(group.latents, weights.begin(),
                           [&](std::size_t j) { return scales[j] * scales[j] * variances[j]; });
    if (group.term.rows == rank && !group.weights.empty())
        if (const auto ratio = common_ratio(weights, group.weights))
            return *ratio;

    group.weights = std::move(weights);
    sum_.set_zero(rank);
    for (std::size_t first = 0; first < group.latents.size(); first += block_size) {
        const std::size_t count = std::min(block_size, group.latents.size() - first);
        BlockVectors columns{};
        for (std::size_t i = 0; i < count; ++i)
            columns[i] = problem_->columns.row(group.latents[first + i]).data();
        sum_.add(std::span(group.weights).subspan(first, count), columns, StripMatrix::Part::lower);
    }
    group.term = sum_.lower_triangle(rank);
    return 1;
}

Matrix Covariance::at(const Likelihood& likelihood, std::span<const double> variances) {
    const std::size_t sums = problem_->zero_sums.size();
    const std::size_t rank = likelihood.kept_data().size();
    Matrix result(sums + rank, sums + rank);
    const auto add_kept = [&](double factor, const Matrix& term) {
        for (std::size_t i = 0; i < rank; ++i)
            add_scaled(result.row(sums + i).subspan(sums), factor, term.row(i));
    };
    add_kept(likelihood.noise_size() * likelihood.noise_size(), likelihood.noise_covariance());
    for (Group& group : groups_)
        add_kept(update(group, likelihood, variances), group.term);

    for (std::size_t k = 0; k < sums; ++k) {
        const auto [begin, size] = problem_->zero_sums[k];
        std::vector<double> with_data(rank);
        for (std::size_t j = begin; j < begin + size; ++j) {
            result(k, k) += variances[j];
            add_scaled(with_data, likelihood.scales()[j] * variances[j],
                       problem_->columns.row(j).first(rank));
        }
        for (std::size_t i = 0; i < rank; ++i)
            result(sums + i, k) = with_data[i];
    }
    return result;
}

} // namespace bip::collapsed
