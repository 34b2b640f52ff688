// The command line. CLI11 is slow to compile, so only this file sees it.
#include "cli/command_line.hpp"

#include "cli/assist/commands.hpp"
#include "cli/assist/manual_page.hpp"
#include "cli/assist/shell.hpp"
#include "cli/commands.hpp"
#include "cli/lsp/server.hpp"
#include "cli/repl/repl.hpp"
#include "cli/report/commands.hpp"
#include "cli/studies/commands.hpp"
#include "compiler/limits.hpp"
#include "runtime/cluster/cluster.hpp"
#include "runtime/equations/http.hpp"
#include "runtime/plan/plan.hpp"
#include "runtime/run/version.hpp"

#include <CLI/CLI.hpp>
#include <fmt/core.h>

#include <charconv>
#include <csignal>
#include <random>
#include <ranges>
#include <thread>

namespace bip {
namespace {

// A whole number in decimal digits. CLI11 alone would wrap -1 round, and read 010 as 8.
CLI::Validator whole_number(std::uint64_t least, std::uint64_t most) {
    const auto validate = [=](std::string& text) -> std::string {
        std::uint64_t value = 0;
        const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
        if (error != std::errc() || end != text.data() + text.size() || value < least || value > most)
            return "it must be a whole number from " + std::to_string(least) + " to " + std::to_string(most);
        text = std::to_string(value);
        return {};
    };
    return {validate, ""};
}

CLI::App* add_command(CLI::App& app, const std::string& name, const std::string& purpose,
                      ModelArguments& model) {
    CLI::App* command = app.add_subcommand(name, purpose);
    command->add_option("MODEL", model.path, "The .bip file")->required()->type_name("");
    command
        ->add_option("--set", model.assignments,
                     "Replace a definition, or pin an unknown to a value; repeatable")
        ->type_name("NAME=EXPR")
        ->allow_extra_args(false);
    if (name == "check")
        return command;
    const auto hosts = std::make_shared<std::vector<std::string>>();
    command
        ->add_option("--allow-host", *hosts,
                     "Let `external` reach this host, besides this machine; repeatable")
        ->type_name("HOST")
        ->allow_extra_args(false);
    command->parse_complete_callback([hosts] { allow_connections(*hosts); });
    return command;
}

void add_check_options(CLI::App& command, CheckArguments& arguments) {
    CLI::Option* json = command.add_flag("--json", arguments.json, "Print the claims as JSON");
    CLI::Option* explain =
        command.add_flag("--explain", arguments.explain, "Print the whole derivation, rule by rule");
    const auto require = [&arguments](const std::vector<std::string>& names) {
        for (const std::string& name : names) {
            const std::optional<ClaimKind> claim = claim_named(name);
            if (!claim)
                throw CLI::ValidationError("--require",
                                           "the claims are prior, forward, exists, continuous, lipschitz_tv, "
                                           "lipschitz_hellinger, converges, mean and variance");
            arguments.required.push_back(*claim);
        }
    };
    CLI::Option* required =
        command
            .add_option_function<std::vector<std::string>>(
                "--require", require, "Exit with 3 unless this claim is proved too; repeatable")
            ->type_name("CLAIM")
            ->allow_extra_args(false);
    command.add_flag("--ir", arguments.ir, "Print the typed IR instead of checking")
        ->excludes(json)
        ->excludes(explain)
        ->excludes(required);
}

constexpr std::uint64_t most_chains = 4096;

CLI::Option* add_count(CLI::App& command, const std::string& name, auto& target, const std::string& purpose,
                       std::uint64_t least, std::uint64_t most) {
    return command.add_option(name, target, purpose)->type_name("N")->transform(whole_number(least, most));
}

void add_threads_and_seed(CLI::App& command, std::size_t& threads, std::uint64_t& seed) {
    threads = usable_cores();
    seed = std::random_device()() % 1'000'000'000;
    add_count(command, "--threads", threads,
              "How many threads (default: one a core); the draws do not depend on it", 1, most_chains);
    add_count(command, "--seed", seed, "The seed (default: a fresh one, which is printed and recorded)", 0,
              std::numeric_limits<std::uint64_t>::max());
}

void add_sampler(CLI::App& command, std::optional<std::string>& sampler) {
    command.add_option("--sampler", sampler, "Use this sampler, not the one that bip would choose")
        ->check(CLI::IsMember(sampler_names()));
}

void add_run_options(CLI::App& command, RunArguments& arguments) {
    constexpr std::uint64_t most_draws = 1'000'000'000;
    RunOptions& options = arguments.options;
    const auto count = [&](const std::string& name, auto& target, const std::string& purpose,
                           std::uint64_t least, std::uint64_t most) {
        return add_count(command, name, target, purpose, least, most);
    };
    command
        .add_option("-o,--output", options.folder,
                    "The folder to write (default: the model's name with .out, or the next free name)")
        ->type_name("DIR");
    count("--chains", options.chains, "How many chains (default: 4)", 1, most_chains);
    add_threads_and_seed(command, options.threads, options.seed);
    CLI::Option* ess =
        count("--ess", options.ess,
              "Go on until every entry has this bulk ESS and R-hat < 1.01 (default: 400)", 1, most_draws);
    count("--draws", options.draws, "Keep exactly this many draws a chain instead", 1, most_draws)
        ->excludes(ess);
    count("--warmup", options.warm_up, "Iterations of warm-up (default: the sampler's own)", 0, most_draws);
    add_sampler(command, arguments.choices.sampler);
    command.add_flag("--prior", arguments.choices.prior_only, "Sample the prior, without the data");
    command
        .add_option("--init", arguments.choices.starts,
                    "Start the chains with an unknown at this value; repeatable")
        ->type_name("NAME=EXPR")
        ->allow_extra_args(false);
    command.add_flag("--resume", options.resume,
                     "Go on with a run that was stopped, or extend one to a higher --ess or --draws");
    command.add_flag("--force", arguments.force,
                     "Sample though the check does not admit the model, and mark the outputs");
    command.add_flag("--quiet", arguments.quiet, "Print only errors and warnings");
    command.final_callback([&command, &arguments] {
        for (const CLI::Option* option : command.get_options())
            if (!option->empty())
                arguments.given.push_back(option->get_name());
    });
}

// A number above 0 and below `most`.
CLI::Option* add_positive(CLI::App& command, const std::string& name, auto& target,
                          const std::string& purpose, double most = std::numeric_limits<double>::infinity()) {
    const auto validate = [=](const std::string& text) -> std::string {
        double value = 0;
        const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
        if (error == std::errc() && end == text.data() + text.size() && value > 0 && value < most)
            return {};
        return std::isinf(most) ? "it must be a number above 0"
                                : fmt::format("it must lie between 0 and {}", most);
    };
    return command.add_option(name, target, purpose)->type_name("X")->check(CLI::Validator(validate, ""));
}

void add_own_options(CLI::App& command, StudyArguments& arguments) {
    const auto as_list = [](CLI::Option* option, const std::string& form) {
        option->type_name(form)->delimiter(',')->allow_extra_args(false);
    };
    switch (arguments.kind) {
    case StudyKind::stability:
        as_list(add_positive(command, "--sizes", arguments.sizes,
                             "The norms of the changes in the data (default: eight, which halve)"),
                "X,X,…");
        break;
    case StudyKind::converge:
        command
            .add_option("--against", arguments.against,
                        "What to refine (default: the first that the model has)")
            ->check(CLI::IsMember({"modes", "grid", "mesh"}));
        as_list(add_count(command, "--modes,--mesh", arguments.counts,
                          "The resolutions to compare (default: they halve)", 1, limits::count),
                "N,N,…");
        add_count(command, "--reference", arguments.reference,
                  "The resolution that stands for the limit (default: finer than the model's)", 2,
                  limits::count);
        add_positive(command, "--tolerance", arguments.tolerance,
                     "The Hellinger distance that is near enough (default: 0.1)", 1);
        break;
    case StudyKind::calibrate:
        add_count(command, "--replicates", arguments.replicates, "How many sets of data (default: 200)", 20,
                  10'000);
        add_positive(command, "--false-alarm-rate", arguments.false_alarm_rate,
                     "The chance that a right sampler fails (default: 0.01)", 0.5);
        break;
    case StudyKind::map:
        add_count(command, "--starts", arguments.starts,
                  "How many searches (default: 1 if the problem is convex, else up to 96)", 1, 100'000);
        add_positive(command, "--epsilon", arguments.epsilon,
                     "Where a density has a pole, give Hosseini's ε-regularised estimate with this ε");
        break;
    }
}

void add_study_options(CLI::App& command, StudyArguments& arguments) {
    add_own_options(command, arguments);
    if (arguments.kind != StudyKind::map) {
        add_count(command, "--draws", arguments.draws,
                  arguments.kind == StudyKind::calibrate
                      ? "Draws a chain, for each set of data (default: 64)"
                      : "Nearly independent draws a chain, from each posterior (default: 500)",
                  64, 1'000'000);
        add_sampler(command, arguments.sampler);
    }
    add_threads_and_seed(command, arguments.threads, arguments.seed);
    command.add_flag("--json", arguments.json, "Print the result as JSON");
    command.add_option("--svg", arguments.svg, "Write the plot to this file")->type_name("FILE");
    command.add_flag("--force", arguments.force, "Go on though the check does not admit the model");
    command.add_flag("--quiet", arguments.quiet, "Show no progress");
}

// The commands for writing models. Each runs once its words are parsed, and leaves its code in `exit`.
void add_tools(CLI::App& app, ToolArguments& arguments, std::optional<Exit>& exit) {
    CLI::App* format = app.add_subcommand("fmt", "Rewrite models in the standard layout");
    format->add_option("MODEL", arguments.models, "The .bip files; - is standard input, to standard output")
        ->required()
        ->type_name("");
    format->add_flag("--check", arguments.check, "Change nothing, and exit with 1 if a file would change");
    format->callback([&] { exit = format_command(arguments.models, arguments.check); });

    CLI::App* server = app.add_subcommand("lsp", "Serve an editor by the Language Server Protocol");
    server->add_flag("--stdio")->description("Talk on standard input and output, as it always does");
    server->callback([&] { exit = lsp::serve_standard_streams(); });

    CLI::App* help = app.add_subcommand("help", "Explain a command, statement, built-in or space");
    help->add_option("TOPIC", arguments.topic, "Its name; without one, all are listed")->type_name("");
    help->callback([&] {
        CommandManual manual{{"", app.get_formatter()->make_help(&app, "bip", CLI::AppFormatMode::Normal)}};
        for (const CLI::App* command : std::as_const(app).get_subcommands({}))
            manual[command->get_name()] = command->help("bip");
        exit = help_command(arguments.topic, manual);
    });

    CLI::App* completion = app.add_subcommand("completion", "Print the script that completes bip in a shell");
    completion->add_option("SHELL", arguments.shell, "The shell")
        ->required()
        ->type_name("")
        ->check(CLI::IsMember({"bash", "zsh", "fish"}));
    completion->callback([&] {
        std::cout << completion_script(arguments.shell);
        exit = Exit::done;
    });
}

CommandDescription description_of(const CLI::App& command) {
    CommandDescription description{command.get_name(), command.get_description()};
    for (const CLI::Option* option : command.get_options()) {
        OptionDescription& one = description.options.emplace_back();
        for (const std::string& name : option->get_snames())
            one.names.push_back("-" + name);
        for (const std::string& name : option->get_lnames())
            one.names.push_back("--" + name);
        one.purpose = option->get_description();
        one.repeats = option->get_expected_max() > 1;
        // A choice among words has the type `TEXT:{a,b}`.
        const std::string type = option->get_type_name();
        if (option->get_items_expected_max() > 0)
            one.value = one.names.empty() ? option->get_name() : type;
        if (const std::size_t first = type.find('{') + 1; first > 0)
            one.choices = type.substr(first, type.find('}') - first) | std::views::split(',') |
                          std::ranges::to<std::vector<std::string>>();
    }
    for (const CLI::App* inner : command.get_subcommands({}))
        description.commands.push_back(description_of(*inner));
    return description;
}

CLI::App* add_plot_command(CLI::App& app, PlotArguments& arguments) {
    constexpr std::uint64_t narrowest = 20;
    constexpr std::uint64_t widest = 1000;
    CLI::App* command = app.add_subcommand("plot", "Draw a run's results, in the terminal or as SVG or PNG");
    command->add_option("DIR", arguments.folder, "The run's folder")->required()->type_name("");
    command
        ->add_option("NAME", arguments.names,
                     "An unknown, a report, observed data, or an entry such as v[2] or u(0.5) (default: all)")
        ->type_name("");
    command
        ->add_option("--kind", arguments.kinds,
                     "The kind of plot (default: field, histogram and fit); repeatable")
        ->type_name("KIND")
        ->check(CLI::IsMember(plot_kinds()))
        ->delimiter(',')
        ->allow_extra_args(false);
    CLI::Option* svg = command
                           ->add_option("-o,--svg", arguments.svg,
                                        "Write SVG: one figure to FILE.svg, or each to a file in a folder")
                           ->type_name("PATH");
    CLI::Option* png =
        command
            ->add_option("--png", arguments.png,
                         "Write images without axes: the first to FILE.png, or each to a file in a folder")
            ->type_name("PATH")
            ->excludes(svg);
    command->add_flag("--grey", arguments.grey, "Draw images in shades of grey");
    command->add_option("--width", arguments.width, "Columns of text (default: the terminal's, or 80)")
        ->type_name("N")
        ->transform(whole_number(narrowest, widest))
        ->excludes(svg, png);
    return command;
}

// `blank` holds what is known before the words are read, and `seed_of` finds its seed.
template <typename Arguments>
Flags<Arguments> prompt_flags(const std::string& name, const Arguments& blank,
                              void (*add_options)(CLI::App&, Arguments&),
                              std::uint64_t& (*seed_of)(Arguments&)) {
    const auto parser_into = [=](Arguments& arguments) {
        auto parser = std::make_unique<CLI::App>("", ":" + name);
        parser->set_help_flag();
        add_options(*parser, arguments);
        return parser;
    };
    const auto parse = [=](const std::string& words, std::uint64_t default_seed) -> Result<Arguments> {
        Arguments arguments = blank;
        const auto parser = parser_into(arguments);
        seed_of(arguments) = default_seed;
        try {
            parser->parse(words);
        } catch (const CLI::ParseError& error) {
            return std::unexpected(
                Diagnostic{.message = error.what(), .help = fmt::format("`:help {}` lists the flags", name)});
        }
        return arguments;
    };
    Arguments unused = blank;
    const auto parser = parser_into(unused);
    parser->get_option("--seed")->description("The seed (default: that of `:seed`)");
    return {parse, description_of(*parser)};
}

PromptFlags prompt_flags() {
    PromptFlags flags{prompt_flags<RunArguments>(
        "run", {}, add_run_options, [](RunArguments& run) -> std::uint64_t& { return run.options.seed; })};
    for (const StudyCommand& study : study_commands)
        flags.studies[study.name] =
            prompt_flags<StudyArguments>(std::string(study.name), {.kind = study.kind}, add_study_options,
                                         [](StudyArguments& own) -> std::uint64_t& { return own.seed; });
    return flags;
}

Exit dispatch(int count, char** words, Network* network) {
    std::optional<Cluster> cluster;
    if (network != nullptr)
        cluster.emplace(*network);
    CLI::App app("Checks and samples Bayesian inverse problems on function spaces.", "bip");
    app.set_version_flag("--version", "bip " + version() + "\n" + built_with());
    app.require_subcommand(0, 1);
    ModelArguments model;
    CheckArguments checking;
    RunArguments running;
    std::string expression;
    CLI::App* check = add_command(app, "check", "Prove or refute that a model is well-posed", model);
    CLI::App* run =
        add_command(app, "run", "Check a model, sample its posterior and write the results", model);
    CLI::App* eval = add_command(app, "eval", "Print the value of an expression as CSV", model);
    std::map<CLI::App*, StudyArguments> studying;
    for (const StudyCommand& study : study_commands) {
        CLI::App* command = add_command(app, std::string(study.name), std::string(study.purpose), model);
        add_study_options(*command, studying[command] = {.kind = study.kind});
    }
    std::vector<std::filesystem::path> folders;
    CLI::App* summary =
        app.add_subcommand("summary", "Print a run's summary again, or pool several runs of one model");
    summary->add_option("DIR", folders, "The folder of each run")->required()->type_name("");
    PlotArguments plotting;
    CLI::App* plot = add_plot_command(app, plotting);
    CLI::App* repl = add_command(
        app, "repl", "Try models at a prompt, as bare `bip` does, or follow a piped script", model);
    repl->get_option("MODEL")->required(false);
    repl->get_option("--set")->needs("MODEL");
    add_check_options(*check, checking);
    add_run_options(*run, running);
    if (cluster) {
        const std::size_t threads =
            std::clamp(std::thread::hardware_concurrency() / network->on_this_machine(), 1UZ, usable_cores());
        running.cluster = &*cluster;
        running.options.threads = threads;
        for (auto& [command, arguments] : studying) {
            if (arguments.kind == StudyKind::calibrate) {
                arguments.cluster = &*cluster;
                arguments.threads = threads;
            }
        }
    }
    eval->add_option("EXPR", expression,
                     "An expression in the model's names; put -- before one that starts with a minus")
        ->required()
        ->type_name("");
    ToolArguments tools;
    std::optional<Exit> tool_exit;
    add_tools(app, tools, tool_exit);
    // The shell's words are half typed, so they must not be parsed.
    if (count > 1 && std::string_view(words[1]) == "--complete") {
        std::cout << shell_candidates(description_of(app),
                                      std::vector<std::string>(words + 2, words + count));
        return Exit::done;
    }
    if (count == 2 && std::string_view(words[1]) == "--manual-page") {
        std::cout << manual_page(description_of(app));
        return Exit::done;
    }
    try {
        app.parse(count, words);
    } catch (const CLI::ParseError& error) {
        return app.exit(error) == 0 ? Exit::done : Exit::usage;
    }
    if (tool_exit)
        return *tool_exit;
    if (check->parsed())
        return check_command(model, checking);
    if (run->parsed())
        return run_command(model, running);
    for (const auto& [command, arguments] : studying)
        if (command->parsed())
            return study_command(model, arguments);
    if (summary->parsed())
        return summary_command(folders);
    if (plot->parsed())
        return plot_command(plotting);
    if (eval->parsed())
        return eval_command(model, expression);
    if (!repl->parsed())
        allow_connections({});
    return repl_command(model, prompt_flags());
}

} // namespace

int run_command_line(int count, char** words, Network* network) {
    std::signal(SIGXFSZ, SIG_IGN); // a quota then fails a write, as a full disk does
    try {
        if (network != nullptr && network->own_rank() > 0) {
            serve_rank_zero(*network);
            return static_cast<int>(Exit::done);
        }
        const Exit exit = dispatch(count, words, network);
        if (std::fflush(stdout) == 0)
            return static_cast<int>(exit);
        std::perror("error: cannot write to standard output");
    } catch (const std::bad_alloc&) {
        std::fputs("error: there is not enough memory for this model\n", stderr);
    } catch (const std::exception& error) {
        std::cerr << "error: " << error.what() << '\n';
    }
    return static_cast<int>(Exit::fault);
}

} // namespace bip
