#include "runtime/run/cautions.hpp"

#include "grammar/characters.hpp"

#include <fmt/core.h>

namespace bip {
namespace {

// In noise scales. The second adds a quarter to the noise's variance.
constexpr double notable_mesh_error = 0.1;
constexpr double ruinous_mesh_error = 0.5;

} // namespace

std::string entry_label(const Variable& variable, std::size_t entry) {
    std::string name = excerpt(variable.name);
    if (variable.axes.empty())
        return name;
    if (variable.axes.size() == 2) {
        const std::size_t width = variable.axes.back().coordinates.size();
        return fmt::format("{}[{}, {}]", name, entry / width + 1, entry % width + 1);
    }
    const Axis& axis = variable.axes.front();
    return axis.name.empty() ? fmt::format("{}[{}]", name, entry + 1)
                             : fmt::format("{}({:.6g})", name, axis.coordinates[entry]);
}

void judge_meshes(const MeshError& meshes, RunOutcome& outcome) {
    if (meshes.error < ruinous_mesh_error)
        return;
    outcome.converged = false;
    outcome.shortfall += outcome.shortfall.empty() ? "" : "; ";
    outcome.shortfall += "its integrals are too coarse for the noise";
}

std::optional<std::string> caution_about(const MeshError& meshes) {
    if (meshes.error < notable_mesh_error)
        return std::nullopt;
    return fmt::format("on {} pieces, the predictions are out by about {:.2g} noise scales; finer meshes "
                       "would cost too much",
                       meshes.pieces, meshes.error);
}

std::vector<std::string> cautions_about(const RunSubject& subject, const RunOutcome& outcome) {
    std::vector<std::string> cautions;
    if (subject.forced)
        cautions.emplace_back("sampled with --force: these draws may come from no posterior at all");
    if (!outcome.converged)
        cautions.push_back("the run has not converged: " + outcome.shortfall);
    if (const std::optional<std::string> caution = caution_about(subject.meshes))
        cautions.push_back(*caution);
    if (outcome.divergences > 0)
        cautions.push_back(
            fmt::format("{} path{} diverged, so a narrow part of the posterior may be undersampled",
                        outcome.divergences, outcome.divergences == 1 ? "" : "s"));
    return cautions;
}

} // namespace bip
