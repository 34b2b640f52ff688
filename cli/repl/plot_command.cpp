// `:plot`: its words, and where its picture goes.
#include "cli/plot/image.hpp"
#include "cli/plot/render.hpp"
#include "cli/repl/pictures.hpp"
#include "cli/repl/words.hpp"
#include "cli/replace_file.hpp"
#include "compiler/fault.hpp"
#include "grammar/characters.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace bip::repl {
namespace {

// `u > a.svg` would also be a comparison, so the file is told by its extension.
std::optional<std::filesystem::path> take_file(std::string_view& arguments) {
    const std::size_t arrow = arguments.rfind('>');
    std::filesystem::path file = arrow == std::string_view::npos ? "" : path_in(arguments.substr(arrow + 1));
    const std::string extension = file.extension().string();
    if (std::ranges::contains(std::array{".pdf", ".eps", ".jpg"}, extension))
        fail("a picture is written as SVG", "end the file's name in .svg");
    if (extension != ".svg" && extension != ".png")
        return std::nullopt;
    arguments = arguments.substr(0, arrow);
    return file;
}

std::string file_bytes(const plot::Figure& figure, const std::filesystem::path& file) {
    if (file.extension() == ".svg")
        return plot::svg_text(figure);
    if (!figure.has_images())
        fail("a picture is written as SVG, and only an image as PNG", "end the file's name in .svg");
    return plot::png_bytes(*figure.panels.front().image);
}

} // namespace

std::string plot_text(const Session& session, std::string_view arguments) {
    constexpr std::size_t most_items = 8;
    const std::optional<std::filesystem::path> file = take_file(arguments);
    const std::vector<std::string> texts = split_at_commas(arguments);
    if (texts.empty() || texts.size() > most_items)
        fail(fmt::format("`:plot` takes 1 to {} expressions", most_items),
             "as in `:plot u` or `:plot d.t, d.y`");
    Questions questions(session, texts);
    auto [figure, origin, warning] =
        or_refuse(catching([&] { return drawing_of(questions); }), questions.sources());
    if (!file)
        return plot::terminal_text(figure, plot::screen_of(stdout)) + origin;
    figure.warning = warning;
    if (Result<void> written = replace_file(*file, file_bytes(figure, *file)); !written)
        throw Fault(std::move(written.error()));
    return origin + "wrote " + printable(file->string()) + "\n";
}

} // namespace bip::repl
