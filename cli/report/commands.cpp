#include "cli/report/commands.hpp"

#include "cli/plot/image.hpp"
#include "cli/replace_file.hpp"
#include "cli/report/run_figures.hpp"
#include "cli/report/run_text.hpp"
#include "cli/terminal.hpp"
#include "grammar/characters.hpp"
#include "runtime/data/cell.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <ranges>
#include <utility>

namespace bip {
namespace {

namespace fs = std::filesystem;

Exit refuse(const Diagnostic& diagnostic, Exit exit = Exit::fault) {
    report(diagnostic);
    return exit;
}

std::string heading_text(const SavedRun& run) {
    std::string text = fmt::format("model:   {}\n", printable(run.subject.model_path.string()));
    for (const std::string& assignment : run.subject.assignments)
        text += fmt::format("         --set {}\n", printable(assignment));
    return text + fmt::format("check:   {}{}{}\n", run.subject.forced ? "FORCED: " : "",
                              printable(run.check.verdict),
                              run.prior_only ? "; the prior was sampled, without the data" : "");
}

// Each array as a field, each number as a histogram, and the data with their predictions.
std::vector<RunFigure> usual_figures(const SavedRun& run, const Selection& selection) {
    std::vector<RunFigure> figures = figures_of(run, selection, PlotKind::field);
    figures.append_range(
        figures_of(run, {.numbers = selection.numbers, .is_named = selection.is_named}, PlotKind::histogram));
    figures.append_range(figures_of(run, selection, PlotKind::fit));
    return figures;
}

Result<std::vector<RunFigure>> figures_asked(const SavedRun& run, const PlotArguments& arguments) {
    constexpr std::array<std::string_view, plot_kind_names.size()> needs{
        "a field, a vector or a matrix",
        "an unknown or a report",
        "two numbers or entries",
        "observed data that have predictions",
        "observed data that have predictions",
        "an unknown or a report",
        "an unknown or a report"};
    constexpr std::size_t most_paired = 8;
    const Result<Selection> selection =
        arguments.names.empty() ? everything_in(run) : selection_of(run, arguments.names);
    if (!selection)
        return std::unexpected(selection.error());
    if (arguments.kinds.empty())
        return usual_figures(run, *selection);
    std::vector<RunFigure> figures;
    for (const std::string& name : arguments.kinds) {
        const auto kind =
            static_cast<std::size_t>(std::ranges::find(plot_kind_names, name) - plot_kind_names.begin());
        const std::vector<RunFigure> drawn = figures_of(run, *selection, static_cast<PlotKind>(kind));
        if (drawn.empty())
            return std::unexpected(
                Diagnostic{fmt::format("there is nothing to draw: --kind {} needs {}", name, needs[kind])});
        if (drawn.front().figure.columns > most_paired)
            return std::unexpected(
                Diagnostic{.message = fmt::format("a pair plot takes at most {} entries", most_paired),
                           .help = "name them one by one, as in `v[2]`"});
        figures.append_range(drawn);
    }
    return figures;
}

// `u-field`, or `histogram` for a figure of several numbers.
std::string file_stem(const std::string& subject, std::string_view part) {
    constexpr std::size_t longest = 100;
    std::string stem;
    for (std::string_view rest = subject; !rest.empty() && stem.size() < longest;) {
        const Character character = first_character(rest).value_or(Character{});
        if (continues_name(character.code) || (character.code == '.' && !stem.empty()))
            stem += rest.substr(0, character.bytes);
        else if (!stem.empty() && !stem.ends_with('-'))
            stem += '-';
        rest.remove_prefix(character.bytes);
    }
    return stem + (stem.empty() || stem.ends_with('-') ? "" : "-") + std::string(part);
}

struct PictureFile {
    std::string stem;
    std::string bytes;
    std::string remark; // printed after its path
};

// To `place` itself if it has this extension, or else each to a file in that folder.
Exit write_files(std::span<const PictureFile> files, const fs::path& place, std::string_view extension) {
    const bool is_file = place.extension() == extension;
    static constexpr std::array pictures{".svg", ".png", ".pdf", ".eps", ".jpg", ".jpeg", ".tif", ".tiff"};
    if (!is_file && !fs::is_directory(place) &&
        std::ranges::contains(pictures, formats::lower_case(place.extension().string())))
        return refuse(
            {fmt::format("{} is neither a folder nor a name that ends in {}", place.string(), extension)},
            Exit::usage);
    const fs::path folder = is_file ? place.parent_path() : place;
    if (std::error_code error; !folder.empty() && (fs::create_directories(folder, error), error))
        return refuse({fmt::format("cannot make the folder {}: {}", folder.string(), error.message())});
    std::map<std::string, int> uses;
    for (const auto& [stem, bytes, remark] : files.first(is_file ? 1 : files.size())) {
        const int use = ++uses[stem];
        const fs::path path =
            is_file
                ? place
                : folder / fmt::format("{}{}{}", stem, use == 1 ? "" : fmt::format("-{}", use), extension);
        if (const Result<void> written = replace_file(path, bytes); !written)
            return refuse(written.error());
        fmt::print("{}{}\n", printable(path.string()), remark);
    }
    return Exit::done;
}

Exit write_images(std::span<const RunFigure> figures, const fs::path& place) {
    std::vector<PictureFile> files;
    for (const RunFigure& drawn : figures)
        for (const plot::Panel& panel : drawn.figure.panels)
            if (const std::optional<plot::Image>& image = panel.image)
                files.emplace_back(
                    file_stem(drawn.subject, image->part), plot::png_bytes(*image),
                    fmt::format(": colours from {:.6g} to {:.6g}", image->range.low, image->range.high));
    if (files.empty())
        return refuse({.message = "PNG is for images, such as a field in the plane, and there is none here",
                       .help = "--svg writes any figure"});
    return write_files(files, place, ".png");
}

Exit write_figures(std::span<const RunFigure> figures, const fs::path& place) {
    if (place.extension() == ".png")
        return write_images(figures, place);
    if (place.extension() == ".svg" && figures.size() != 1)
        return refuse({.message = fmt::format("{} can hold one figure, and these are {}", place.string(),
                                              figures.size()),
                       .help = "choose one by its name and --kind, or give --svg a folder"},
                      Exit::usage);
    std::vector<PictureFile> files;
    for (const RunFigure& drawn : figures)
        files.emplace_back(file_stem(drawn.subject, plot_kind_names[std::to_underlying(drawn.kind)]),
                           plot::svg_text(drawn.figure));
    return write_files(files, place, ".svg");
}

void turn_grey(std::span<RunFigure> figures) {
    for (RunFigure& drawn : figures)
        for (plot::Panel& panel : drawn.figure.panels)
            if (panel.image)
                panel.image->palette = plot::Palette::grey;
}

} // namespace

std::vector<std::string> plot_kinds() {
    return {plot_kind_names.begin(), plot_kind_names.end()};
}

Exit summary_command(std::span<const fs::path> folders) {
    std::vector<SavedRun> runs;
    for (const fs::path& folder : folders) {
        Result<SavedRun> run = read_run(folder);
        if (!run)
            return refuse(run.error());
        runs.push_back(*std::move(run));
    }
    const SavedRun& first = runs.front();
    const Result<RunOutcome> outcome = runs.size() == 1 ? first.outcome : pooled_outcome(runs);
    if (!outcome)
        return refuse(outcome.error());
    std::vector<std::string> samplers;
    std::vector<RunPart> parts;
    for (const SavedRun& run : runs) {
        if (!std::ranges::contains(samplers, printable(run.sampler)))
            samplers.push_back(printable(run.sampler));
        parts.emplace_back(&run.options, &run.outcome);
    }
    fmt::print("{}sampler: {}\n{}", heading_text(first), fmt::join(samplers, ", "),
               summary_text(first.variables, *outcome, parts));
    warn_of(
        std::ranges::max_element(runs, {}, [](const SavedRun& run) { return run.subject.forced; })->subject,
        *outcome);
    return Exit::done;
}

Exit plot_command(const PlotArguments& arguments) try {
    const Result<SavedRun> run = read_run(arguments.folder);
    Result<std::vector<RunFigure>> figures =
        run.and_then([&](const SavedRun& read) { return figures_asked(read, arguments); });
    if (!figures)
        return refuse(figures.error());
    warn_of(run->subject, run->outcome);
    if (arguments.grey)
        turn_grey(*figures);
    if (arguments.png)
        return write_images(*figures, *arguments.png);
    if (arguments.svg)
        return write_figures(*figures, *arguments.svg);
    plot::Screen screen = plot::screen_of(stdout);
    screen.width = arguments.width.value_or(screen.width);
    for (const RunFigure& drawn : *figures)
        fmt::print("{}{}", &drawn == &figures->front() ? "" : "\n",
                   plot::terminal_text(drawn.figure, screen));
    return Exit::done;
} catch (const std::runtime_error& error) {
    return refuse({error.what()});
}

void show_answer(const fs::path& folder) {
    if (isatty(STDOUT_FILENO) == 0)
        return;
    const Result<SavedRun> run = read_run(folder);
    if (!run)
        return;
    plot::Screen screen = plot::screen_of(stdout);
    screen.width = std::min(screen.width, 100UZ);
    screen.rows = std::min(screen.rows, 9UZ);
    Selection answer = everything_in(*run);
    answer.arrays.resize(std::min(answer.arrays.size(), 1UZ));
    answer.numbers.resize(answer.arrays.empty() ? std::min(answer.numbers.size(), 3UZ) : 0);
    answer.fits.clear();
    for (RunFigure& drawn : usual_figures(*run, answer)) {
        if (drawn.figure.has_images())
            drawn.figure.panels.resize(std::min(drawn.figure.panels.size(), 2UZ));
        fmt::print("\n{}", plot::terminal_text(drawn.figure, screen));
    }
}

} // namespace bip
