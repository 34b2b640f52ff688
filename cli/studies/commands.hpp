// `bip map`, `bip stability`, `bip converge` and `bip calibrate`.
#pragma once

#include "cli/commands.hpp"

#include <array>

namespace bip {

enum class StudyKind { map, stability, converge, calibrate };

struct StudyCommand {
    StudyKind kind;
    std::string_view name;
    std::string_view purpose;
};

// In the order of their kinds.
inline constexpr std::array study_commands{
    StudyCommand{StudyKind::map, "map", "Find the posterior's mode, or say why there is none"},
    StudyCommand{StudyKind::stability, "stability", "Measure how far the posterior moves when the data do"},
    StudyCommand{StudyKind::converge, "converge", "Measure how the posterior settles as modes or mesh grows"},
    StudyCommand{StudyKind::calibrate, "calibrate", "Test the sampler on data simulated from the prior"},
};

// What is left out takes the study's own default.
struct StudyArguments {
    StudyKind kind = StudyKind::map;
    std::size_t threads = 1;
    std::uint64_t seed = 0;
    std::optional<std::size_t> draws;
    std::optional<std::string> sampler;
    std::optional<std::filesystem::path> svg;
    Cluster* cluster = nullptr; // under bip-mpi
    bool json = false;
    bool force = false;
    bool quiet = false;
    bool at_prompt = false;

    std::optional<std::size_t> starts; // of map
    std::optional<double> epsilon;

    std::vector<double> sizes; // of stability

    std::optional<std::string> against; // of converge
    std::vector<double> counts;
    std::optional<double> reference;
    std::optional<double> tolerance;

    std::optional<std::size_t> replicates; // of calibrate
    std::optional<double> false_alarm_rate;
};

Exit study_command(const ModelArguments& model, const StudyArguments& arguments);
Exit study_problem(Problem& problem, const StudyArguments& arguments);

} // namespace bip
