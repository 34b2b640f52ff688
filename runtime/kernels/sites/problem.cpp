#include "runtime/kernels/sites/problem.hpp"

#include "runtime/kernels/column_lengths.hpp"
#include "runtime/kernels/linear_facts.hpp"

#include <fmt/core.h>

namespace bip::sites {
namespace {

constexpr double negligible = 1e-8; // beside a column's largest entry, which a float holds less exactly
constexpr double most_entries = 0x1p28;
constexpr double most_reading_work = 5e10;
constexpr std::size_t most_stored_runs = 1U << 25U; // 670 MB

// Its rate, if the log density falls along a straight line on both sides.
std::optional<double> laplace_rate(const StandardLaw& law) {
    const double rate = law.log_density(0) - law.log_density(1);
    const auto is_on_line = [&](double value) {
        return std::abs((law.log_density(0) - law.log_density(value)) / std::abs(value) - rate) <
               1e-11 * rate;
    };
    return law.is_scale_mixture() && std::ranges::all_of(std::array{0.1, -0.7, 3.0, 50.0, -1e4}, is_on_line)
               ? std::optional(rate)
               : std::nullopt;
}

void add_stretches(std::span<const LawRef> laws, std::size_t begin, std::size_t end,
                   std::vector<Stretch>& all) {
    for (std::size_t i = begin; i < end; ++i) {
        if (i == begin || laws[i] != laws[i - 1])
            all.push_back({{i, 0}, Shape(laws[i])});
        ++all.back().range.size;
    }
}

Net net_of(Lattice lattice, std::size_t number, std::size_t sites) {
    Net net{.shape = Shape(lattice.law),
            .ties = std::vector<Ties>(lattice.sites.size),
            .first_parameter = sites + number * Lattice::parameter_count};
    const auto tie = [&](std::size_t site, std::size_t other, std::int8_t sign) {
        if (site == Lattice::outside || site == other)
            return;
        Ties& ties = net.ties[site];
        ties.others.at(ties.count) =
            static_cast<std::uint32_t>(other == Lattice::outside ? sites : lattice.sites.begin + other);
        ties.signs[ties.count++] = sign;
    };
    for (const auto [after, before] : lattice.pairs) {
        tie(after, before, 1);
        tie(before, after, -1);
    }
    net.lattice = std::move(lattice);
    return net;
}

void measure_modes(const Problem& problem, Net& net) {
    const auto [begin, size] = net.lattice.sites;
    const OperatorRef placed = window(problem.map->columns(), size, -static_cast<std::ptrdiff_t>(begin));
    if (net.mode_squares.empty())
        net.mode_squares =
            squared_lengths(*chain({net.lattice.colouring, placed, problem.map}), problem.units, 50);
}

// Reads the units, and what θ scales, at a draw from the prior.
void probe(Problem& problem) {
    const LinearModel& model = *problem.model;
    const auto conditioner = model.conditioner();
    Random random(0);
    const std::vector<double> hyper = possible_hyper(model, *conditioner, random).hyper;
    const Conditions conditions = conditioner->conditions(hyper);
    problem.units =
        problem.counts ? std::vector(model.data.size(), 1.0) : noise_units(model, conditions.noise_scales, 1);
    const std::vector scales(std::from_range, conditions.scales);
    for (std::size_t k = 0; k < hyper.size(); ++k) {
        std::vector<double> moved = hyper;
        moved[k] += 1e-3;
        const Conditions there = conditioner->conditions(moved);
        const auto changes = [&](const Stretch& stretch) {
            const auto [begin, size] = stretch.range;
            return !std::ranges::equal(std::span(scales).subspan(begin, size),
                                       there.scales.subspan(begin, size));
        };
        if (!std::isfinite(there.log_prior))
            continue;
        bool is_scaling = std::ranges::any_of(problem.free_sites, changes);
        for (Net& net : problem.nets) {
            const auto differs = [&](std::size_t place) { return scales[place] != there.scales[place]; };
            if (net.lattice.colouring &&
                (differs(net.lattice.sites.begin) || differs(net.first_parameter + Lattice::scale))) {
                is_scaling = true;
                measure_modes(problem, net);
            }
        }
        if (is_scaling)
            problem.scaling.push_back(k);
    }
}

// An entry counts in the unit of its row, and the rows' units can be far apart.
std::optional<std::string> read_columns(Problem& problem, double most_share) {
    const auto [least_unit, greatest_unit] = std::ranges::minmax(problem.units);
    ColumnReader reader(problem.map, negligible * (least_unit / greatest_unit));
    const ColumnReader::Forecast forecast = reader.forecast();
    const auto whole = static_cast<double>(problem.map->rows()) * static_cast<double>(problem.map->columns());
    const bool is_quick = whole < 0x1p22 && forecast.work < 3e6 + 20 * whole;
    if (forecast.entries > std::min(most_entries, is_quick ? HUGE_VAL : most_share * whole))
        return fmt::format("the forward map is not sparse: it has about {:.2g} entries", forecast.entries);
    if (forecast.work > most_reading_work)
        return "the forward map's columns cost too much to write out";
    std::vector<double> entries;
    for (std::size_t site = 0; site < problem.map->columns(); ++site) {
        const SparseVector& column = reader.column(site);
        entries = column.values;
        for (std::size_t i = 0; i < entries.size(); ++i)
            entries[i] /= problem.units[column.places[i]];
        problem.lengths.push_back(problem.columns.append(column.places, entries));
        if (!std::isfinite(problem.lengths.back()))
            return "the forward map is not finite";
        if (problem.columns.stored_runs() > most_stored_runs)
            return "the forward map is not sparse enough to be stored";
    }
    return std::nullopt;
}

// Where θ sets a scale, it is not yet known how well the data see a site.
void find_weak_sites(Problem& problem) {
    const LinearModel& model = *problem.model;
    problem.is_weak.resize(problem.size());
    if (!is_one_group(model.noise_groups) || model.noise_groups.front() != LinearModel::fixed)
        return;
    const auto conditioner = model.conditioner();
    Random random(0);
    const Conditions conditions = conditioner->conditions(possible_hyper(model, *conditioner, random).hyper);
    for (const auto& [range, shape] : problem.free_sites) {
        for (std::size_t j = range.begin; j < range.begin + range.size; ++j)
            problem.is_weak[j] = static_cast<std::uint8_t>(
                model.scale_groups[j] == LinearModel::fixed && shape.reach > 0 &&
                std::abs(shape.reach * conditions.scales[j] * problem.lengths[j]) < 0.7);
    }
}

} // namespace

Shape::Shape(LawRef standard) : law(std::move(standard)), has_atom(law->mass_at_zero() > 0) {
    if (law->is_normal()) {
        kind = Kind::normal;
        return;
    }
    const auto spread = [&](double noise) {
        return (law->from_normal(noise) - law->from_normal(-noise)) / (2 * noise);
    };
    const double core = spread(0.5);
    middle = law->from_normal(0);
    variance = core > 0 ? core * core : 1;
    reach = spread(2.5);
    softening = reach > 1.5 * core ? 0.5 : 0;
    if (const std::optional<double> found = laplace_rate(*law)) {
        kind = Kind::laplace;
        rate = *found;
    }
}

bool Problem::is_convex() const {
    return std::ranges::none_of(
        free_sites, [](const Stretch& stretch) { return stretch.shape.kind == Shape::Kind::other; });
}

double Problem::sweep_cost() const {
    const double of_a_run = (is_weighted ? 4 : 3) + (counts ? 12 : 0);
    return of_a_run * static_cast<double>(columns.runs()) + 80 * static_cast<double>(size());
}

std::expected<Problem, std::string> prepare(SiteModel model, double most_share) {
    const LinearModel& linear = *model.linear;
    if (!std::ranges::all_of(linear.noise_laws, [](const LawRef& law) { return law->mixing() != nullptr; }))
        return std::unexpected(
            "a noise law is not normal, Student, Cauchy, Laplace, horseshoe or symmetric stable");
    Problem problem{.model = model.linear,
                    .map = model.map,
                    .to_stated = model.to_stated,
                    .counts = std::move(model.counts)};
    std::size_t next = 0;
    for (Lattice& lattice : model.lattices) {
        add_stretches(linear.laws, next, lattice.sites.begin, problem.free_sites);
        next = lattice.sites.begin + lattice.sites.size;
        problem.nets.push_back(net_of(std::move(lattice), problem.nets.size(), linear.laws.size()));
    }
    add_stretches(linear.laws, next, linear.laws.size(), problem.free_sites);
    add_stretches(linear.noise_laws, 0, linear.data.size(), problem.noises);

    problem.is_weighted =
        problem.counts || !is_one_group(linear.noise_groups) || !are_normal(linear.noise_laws);
    probe(problem);
    if (std::optional<std::string> reason = read_columns(problem, most_share))
        return std::unexpected(std::move(*reason));
    find_weak_sites(problem);
    return problem;
}

} // namespace bip::sites
