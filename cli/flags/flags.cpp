#include "cli/flags/flags.hpp"

#include "compiler/limits.hpp"
#include "runtime/plan/plan.hpp"
#include "runtime/run/schedule.hpp"

#include <fmt/format.h>

namespace bip {
namespace {

constexpr std::uint64_t most_draws_asked = 1'000'000'000;
constexpr double any_size = std::numeric_limits<double>::infinity();

void add_threads_and_seed(const CommandParser& command, std::size_t& threads, std::uint64_t& seed,
                          std::string_view default_seed) {
    command.add_count(
        {"--threads", "N", "How many threads (default: one a core); the draws do not depend on it"},
        {1, most_chains}, into(threads));
    command.add_count({"--seed", "N", fmt::format("The seed (default: {})", default_seed)}, {}, into(seed));
}

void add_sampler(const CommandParser& command, std::optional<std::string>& sampler) {
    command
        .add_text({"--sampler", "NAME", "Use this sampler, not the one that bip would choose"}, into(sampler))
        .among(sampler_names());
}

void add_converge_flags(const CommandParser& command, StudyArguments& arguments) {
    command
        .add_text({"--against", "WHAT", "What to refine (default: the first that the model has)"},
                  into(arguments.against))
        .among({"modes", "grid", "mesh"});
    command.add_count({"--modes,--mesh", "N,N,…", "The resolutions to compare (default: they halve)"},
                      {1, limits::count}, onto(arguments.counts), Repeats::with_commas);
    command.add_count(
        {"--reference", "N", "The resolution that stands for the limit (default: finer than the model's)"},
        {2, limits::count}, into(arguments.reference));
    command.add_positive({"--tolerance", "X", "The Hellinger distance that is near enough (default: 0.1)"}, 1,
                         into(arguments.tolerance));
}

void add_flags_of_kind(const CommandParser& command, StudyArguments& arguments) {
    switch (arguments.kind) {
    case StudyKind::stability:
        command.add_positive(
            {"--sizes", "X,X,…", "The norms of the changes in the data (default: eight, which halve)"},
            any_size, onto(arguments.sizes), Repeats::with_commas);
        break;
    case StudyKind::converge:
        add_converge_flags(command, arguments);
        break;
    case StudyKind::calibrate:
        command.add_count({"--replicates", "N", "How many sets of data (default: 200)"}, {20, 10'000},
                          into(arguments.replicates));
        command.add_positive(
            {"--false-alarm-rate", "X", "The chance that a right sampler fails (default: 0.01)"}, 0.5,
            into(arguments.false_alarm_rate));
        break;
    case StudyKind::map:
        command.add_count(
            {"--starts", "N", "How many searches (default: 1 if the problem is convex, else up to 96)"},
            {1, 100'000}, into(arguments.starts));
        command.add_positive(
            {"--epsilon", "X",
             "Where a density has a pole, give Hosseini's ε-regularised estimate with this ε"},
            any_size, into(arguments.epsilon));
        break;
    }
}

} // namespace

void add_model_flags(const CommandParser& command, ModelArguments& model, bool needs_file) {
    const Flag file = command.add_text({"MODEL", "", "The .bip file"}, into(model.path));
    const Flag set = command.add_text(
        {"--set", "NAME=EXPR", "Replace a definition, or pin an unknown to a value; repeatable"},
        onto(model.assignments), Repeats::yes);
    if (needs_file)
        file.required();
    else
        set.needs(file);
}

void add_host_flag(const CommandParser& command, ModelArguments& model) {
    command.add_text(
        {"--allow-host", "HOST", "Let `external` reach this host, besides this machine; repeatable"},
        onto(model.hosts), Repeats::yes);
}

void add_check_flags(const CommandParser& command, CheckArguments& arguments) {
    const auto require = [&arguments](const std::string& name) {
        const std::optional<ClaimKind> claim = claim_named(name);
        if (!claim)
            throw std::invalid_argument(fmt::format("the claims are {}", fmt::join(claim_names, ", ")));
        arguments.required.push_back(*claim);
    };
    const Flag json = command.add_switch("--json", "Print the claims as JSON", arguments.json);
    const Flag explain =
        command.add_switch("--explain", "Print the whole derivation, rule by rule", arguments.explain);
    const Flag required =
        command.add_text({"--require", "CLAIM", "Exit with 3 unless this claim is proved too; repeatable"},
                         require, Repeats::yes);
    command.add_switch("--ir", "Print the typed IR instead of checking", arguments.ir)
        .excludes(json)
        .excludes(explain)
        .excludes(required);
}

void add_plot_flags(const CommandParser& command, PlotArguments& arguments) {
    command.add_text({"DIR", "", "The run's folder"}, into(arguments.folder)).required();
    command.add_text(
        {"NAME", "",
         "An unknown, a report, observed data, or an entry such as v[2] or u(0.5) (default: the first few)"},
        onto(arguments.names), Repeats::yes);
    command
        .add_text({"--kind", "KIND", "The kind of plot (default: field, histogram and fit); repeatable"},
                  onto(arguments.kinds), Repeats::with_commas)
        .among(plot_kinds());
    const Flag svg = command.add_text(
        {"-o,--svg", "PATH", "Write SVG: one figure to FILE.svg, or each to a file in a folder"},
        into(arguments.svg));
    const Flag png = command.add_text(
        {"--png", "PATH", "Write images without axes: the first to FILE.png, or each to a file in a folder"},
        into(arguments.png));
    png.excludes(svg);
    command.add_switch("--grey", "Draw images in shades of grey", arguments.grey);
    command
        .add_count({"--width", "N", "Columns of text (default: the terminal's, or 80)"}, {20, 1000},
                   into(arguments.width))
        .excludes(svg)
        .excludes(png);
}

void add_run_flags(const CommandParser& command, RunArguments& arguments, std::string_view default_seed) {
    RunOptions& options = arguments.options;
    SamplingChoices& choices = arguments.choices;
    command.add_text({"-o,--output", "DIR",
                      "The folder to write (default: the model's name with .out, or the next free name)"},
                     into(options.folder));
    command.add_count({"--chains", "N", "How many chains (default: 4)"}, {1, most_chains},
                      into(options.chains));
    add_threads_and_seed(command, options.threads, options.seed, default_seed);
    const Flag ess = command.add_count(
        {"--ess", "N", "Go on until every entry has this bulk ESS and R-hat < 1.01 (default: 400)"},
        {1, most_draws_asked}, into(options.ess));
    command
        .add_count({"--draws", "N", "Keep exactly this many draws a chain instead"}, {1, most_draws_asked},
                   into(options.draws))
        .excludes(ess);
    command.add_count({"--warmup", "N", "Iterations of warm-up (default: the sampler's own)"},
                      {0, most_draws_asked}, into(options.warm_up));
    add_sampler(command, choices.sampler);
    command.add_switch("--prior", "Sample the prior, without the data", choices.prior_only);
    command.add_text({"--init", "NAME=EXPR", "Start the chains with an unknown at this value; repeatable"},
                     onto(choices.starts), Repeats::yes);
    command.add_switch("--resume",
                       "Go on with a run that was stopped, or extend one to a higher --ess or --draws",
                       options.resume);
    command.add_switch("--force", "Sample though the check does not admit the model, and mark the outputs",
                       arguments.force);
    command.add_switch("--quiet", "Print only errors and warnings", arguments.quiet);
}

void add_study_flags(const CommandParser& command, StudyArguments& arguments, std::string_view default_seed) {
    add_flags_of_kind(command, arguments);
    if (arguments.kind != StudyKind::map) {
        command.add_count({"--draws", "N",
                           arguments.kind == StudyKind::calibrate
                               ? "Draws a chain, for each set of data (default: 64)"
                               : "Nearly independent draws a chain, from each posterior (default: 500)"},
                          {64, 1'000'000}, into(arguments.draws));
        add_sampler(command, arguments.sampler);
    }
    add_threads_and_seed(command, arguments.threads, arguments.seed, default_seed);
    command.add_switch("--json", "Print the result as JSON", arguments.json);
    command.add_text({"--svg", "FILE", "Write the plot to this file"}, into(arguments.svg));
    command.add_switch("--force", "Go on though the check does not admit the model", arguments.force);
    command.add_switch("--quiet", "Show no progress", arguments.quiet);
}

} // namespace bip
