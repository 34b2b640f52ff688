// The table of commands: the flags that each takes, and the function that does it.
#include "cli/program/command_line.hpp"

#include "cli/assist/commands.hpp"
#include "cli/assist/manual_page.hpp"
#include "cli/flags/flags.hpp"
#include "cli/lsp/server.hpp"
#include "cli/repl/repl.hpp"
#include "cli/terminal.hpp"
#include "grammar/characters.hpp"
#include "runtime/cluster/cluster.hpp"
#include "runtime/run/version.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <csignal>
#include <random>
#include <thread>

namespace bip {
namespace {

constexpr std::string_view fresh_seed = "a fresh one, which is printed and recorded";

// The flags fill its members, so it stays in place.
class CommandLine {
public:
    explicit CommandLine(Network* network) {
        if (network != nullptr) {
            cluster_.emplace(*network);
            threads_of_a_rank_ = std::clamp(std::thread::hardware_concurrency() / network->on_this_machine(),
                                            1UZ, usable_cores());
        }
        add_model_commands();
        add_studies();
        add_folder_commands();
        add_tools();
    }

    Exit follow(int count, char** words) {
        // The shell's words are half typed, so they must not be parsed.
        if (count > 1 && std::string_view(words[1]) == "--complete")
            return printed(
                shell_candidates(program_.description(), std::vector<std::string>(words + 2, words + count)));
        if (count == 2 && std::string_view(words[1]) == "--manual-page")
            return printed(manual_page(program_.description()));
        if (count > 1 && words[1][0] != '-' && !is_a_command(words[1]))
            return Exit::usage;
        if (const std::optional<bool> was_right = program_.read(count, words))
            return *was_right ? Exit::done : Exit::usage;
        return chosen_ ? chosen_() : repl_command(model_);
    }

private:
    static Exit printed(std::string_view text) {
        fmt::print("{}", text);
        return Exit::done;
    }

    // If not, it says what may have been meant.
    bool is_a_command(const std::string& word) const {
        const std::vector<std::string> names = program_.command_names();
        if (std::ranges::contains(names, word))
            return true;
        const std::optional<std::string> nearest =
            word.ends_with(".bip") ? "run " + printable(word) : nearest_name(word, names);
        report({.message = fmt::format("there is no command `{}`", excerpt(word)),
                .help = nearest ? fmt::format("did you mean `bip {}`?", *nearest) : "`bip help` lists them"});
        return false;
    }

    CommandParser add(std::string_view name, std::string_view purpose, const std::function<Exit()>& action) {
        CommandParser command = program_.add_command(std::string(name), std::string(purpose));
        command.when_chosen([this, action](std::vector<std::string> given) {
            run_.given = std::move(given);
            chosen_ = action;
        });
        return command;
    }

    // A command that computes with a model, and so may ask its `external` maps.
    CommandParser add_computing(std::string_view name, std::string_view purpose,
                                const std::function<Exit()>& action) {
        CommandParser command = add(name, purpose, action);
        add_model_flags(command, model_);
        add_host_flag(command, model_);
        return command;
    }

    void add_model_commands() {
        const CommandParser check = add("check", "Prove or refute that a model is well-posed",
                                        [this] { return check_command(model_, check_); });
        add_model_flags(check, model_);
        add_check_flags(check, check_);

        run_.options.seed = seed_;
        run_.options.threads = threads_of_a_rank_;
        run_.cluster = cluster_ ? &*cluster_ : nullptr;
        add_run_flags(add_computing("run", "Check a model, sample its posterior and write the results",
                                    [this] { return run_command(model_, run_); }),
                      run_, fresh_seed);

        add_computing("eval", "Print the value of an expression as CSV",
                      [this] { return eval_command(model_, word_); })
            .add_text({"EXPR", "",
                       "An expression in the model's names; put -- before one that starts with a minus"},
                      into(word_))
            .required();

        const CommandParser repl =
            add("repl", "Try models at a prompt, as bare `bip` does, or follow a piped script",
                [this] { return repl_command(model_); });
        add_model_flags(repl, model_, false);
        add_host_flag(repl, model_);
    }

    void add_studies() {
        for (const StudyCommand& study : study_commands) {
            const bool is_shared = cluster_ && study.kind == StudyKind::calibrate;
            StudyArguments& arguments =
                studies_[study.kind] = {.kind = study.kind,
                                        .threads = is_shared ? threads_of_a_rank_ : usable_cores(),
                                        .seed = seed_,
                                        .cluster = is_shared ? &*cluster_ : nullptr};
            add_study_flags(add_computing(study.name, study.purpose,
                                          [this, &arguments] { return study_command(model_, arguments); }),
                            arguments, fresh_seed);
        }
    }

    void add_folder_commands() {
        add("summary", "Print a run's summary again, or pool several runs of one model",
            [this] { return summary_command(paths_); })
            .add_text({"DIR", "", "The folder of each run"}, onto(paths_), Repeats::yes)
            .required();
        add_plot_flags(add("plot", "Draw a run's results, in the terminal or as SVG or PNG",
                           [this] { return plot_command(plot_); }),
                       plot_);
    }

    void add_tools() {
        const CommandParser format = add("fmt", "Rewrite models in the standard layout",
                                         [this] { return format_command(paths_, is_switched_); });
        format
            .add_text({"MODEL", "", "The .bip files; - is standard input, to standard output"}, onto(paths_),
                      Repeats::yes)
            .required();
        format.add_switch("--check", "Change nothing, and exit with 1 if a file would change", is_switched_);

        add("lsp", "Serve an editor by the Language Server Protocol", lsp::serve_standard_streams)
            .add_switch("--stdio", "Talk on standard input and output, as it always does", is_switched_);

        add("help", "Explain a command, statement, built-in or space", [this] {
            return help_command(word_, program_);
        }).add_text({"TOPIC", "", "Its name; without one, all are listed"}, into(word_));

        add("completion", "Print the script that completes bip in a shell",
            [this] { return printed(completion_script(word_)); })
            .add_text({"SHELL", "", "The shell"}, into(word_))
            .required()
            .among({"bash", "zsh", "fish"});
    }

    CommandParser program_ =
        CommandParser::of_program("bip", "Checks and samples Bayesian inverse problems on function spaces.",
                                  "bip " + version() + "\n" + built_with());
    std::function<Exit()> chosen_;
    std::optional<Cluster> cluster_;
    std::size_t threads_of_a_rank_ = usable_cores();
    std::uint64_t seed_ = std::random_device()() % 1'000'000'000;

    ModelArguments model_;
    CheckArguments check_;
    RunArguments run_;
    PlotArguments plot_;
    std::map<StudyKind, StudyArguments> studies_;
    // The simple commands take no more than one of each of these.
    std::vector<std::filesystem::path> paths_;
    std::string word_;
    bool is_switched_ = false;
};

} // namespace

int run_command_line(int count, char** words, Network* network) {
    std::signal(SIGXFSZ, SIG_IGN); // a quota then fails a write, as a full disk does
    try {
        if (network != nullptr && network->own_rank() > 0) {
            serve_rank_zero(*network);
            return static_cast<int>(Exit::done);
        }
        const Exit exit = CommandLine(network).follow(count, words);
        if (std::fflush(stdout) == 0)
            return static_cast<int>(exit);
        std::perror("error: cannot write to standard output");
    } catch (const std::bad_alloc&) {
        std::fputs("error: there is not enough memory for this model\n", stderr);
    } catch (const std::exception& error) {
        fmt::print(stderr, "error: {}\n", error.what());
    }
    return static_cast<int>(Exit::fault);
}

} // namespace bip
