// Pictures of fields in the plane, as users ask for them.
#include "cli/plot/builders.hpp"
#include "cli/plot/image.hpp"
#include "cli/plot/text.hpp"
#include "runtime/run/saved_run.hpp"
#include "tests/cli/shell.hpp"
#include "tests/support/model_text.hpp"

#include <catch2/catch.hpp>

#include <ranges>

namespace bip::testing {
namespace {

using Catch::Contains;

// The noise is so small that the median is the truth: 1 in the upper left of an oblong, and else 0.
constexpr std::string_view image_model = R"(domain D = box([0, 2], [1, 2])
data y = simulate(u = (x, y) -> step(0.5 - x) * step(y - 1.5))
prior u ~ differences(D, normal(), [4, 2])
forward G = cells(u, [4, 2])
observe y ~ normal(G, 1e-6)
report high = u > 0.5
)";

const Places two_by_two{Places::Kind::pixels, {0, 1, 2}, "x", {0, 1, 2}, "y", true};

} // namespace

TEST_CASE("images are resampled by area") {
    CHECK(distance(resampled(std::array{1.0, 2.0, 3.0, 4.0, 5.0, 6.0}, 3, 2, 1),
                   std::array{(1.5 + 3.5 / 2) / 1.5, (3.5 / 2 + 5.5) / 1.5}) < 1e-12);
}

TEST_CASE("an image is upright in a terminal, and no line is too long") {
    const plot::Panel panel = plot::image_panel("u", {two_by_two, {0, 1, 0.45, std::nan("")}});
    CHECK(plot::image_rows(*panel.image, 2, 2, {}) == std::vector<std::string>{"@?", " ="});
    CHECK(plot::image_rows(*panel.image, 2, 1, {.colour = true, .true_colour = true})
              .front()
              .starts_with("\x1b[38;2;253;231;37;48;2;68;1;84m▀"));
    for (const std::size_t width : {5UZ, 9UZ, 20UZ, 49UZ, 80UZ, 140UZ}) {
        const std::string text = terminal_text(plot::images_figure({panel, panel, panel}), {.width = width});
        for (const auto line : text | std::views::split('\n'))
            CHECK(plot::columns_of(std::string_view(line)) <= width);
    }
}

TEST_CASE("a run in the plane is saved with coordinates, and drawn as images") {
    const Shell shell;
    shell.write("m.bip", image_model);
    REQUIRE(shell.bip("run m.bip --seed 1 --threads 1").code == 0);
    const Result<SavedRun> run = read_run(shell.path / "m.out");
    REQUIRE(run);
    CHECK(run->variables[0].axes[0].coordinates == std::vector{0.25, 0.75, 1.25, 1.75});
    CHECK(run->variables[0].axes[1].coordinates == std::vector{1.25, 1.75});

    const std::string page = text_of_file(shell.path / "m.out/report.html");
    const std::string text = shell.bip("plot m.out --kind field,fit,residuals").out;
    for (const char* title : {"u: median", "width of the 90% band", "truth", "median less truth", "draw",
                              "P(high)", "y: data", "median prediction", "y: residual"}) {
        CHECK_THAT(page, Contains(title));
        CHECK_THAT(text, Contains(title));
    }
    CHECK_THAT(page, Contains("data:image/png;base64,iVBORw0KGgo"));
    CHECK_THAT(shell.bip("plot m.out 'u(0.1, 1.9)'").out, Contains("u[1, 2]"));
    CHECK_THAT(shell.bip("plot m.out 'u(0.1)'").errors, Contains("u(0.3, 0.5)"));

    REQUIRE(shell.bip("plot m.out u --grey --png u.png").code == 0);
    shell.write("back.bip", "data image = read(\"u.png\")\n");
    CHECK(shell.bip("eval back.bip 'cells(field(box([0, 2], [1, 2]), image), [4, 2]) > 0.5'").out ==
          "0,1\n0,0\n0,0\n0,0\n");
    CHECK_THAT(shell.bip("plot m.out --png all").out,
               Contains("all/u-width.png") && Contains("all/y-data.png"));
    CHECK_THAT(shell.bip("plot m.out 'u[1, 1]' --png a.png").errors, Contains("PNG is for images"));
}

TEST_CASE("the prompt draws images before and after a run") {
    const Shell shell;
    const Outcome outcome = shell.command(
        "bip", std::string(image_model) + ":plot u\n:plot y, field(D, 1)\n:run --quiet\n:plot u\n:plot G\n"
                                          ":plot u > u.png\n:plot u, field(interval(), 1)\n");
    CHECK_THAT(outcome.out, Contains("u: draw") && Contains("field(D, 1)") && Contains("median less truth") &&
                                Contains("y: residual"));
    CHECK_THAT(outcome.errors, Contains("only with other images"));
    CHECK(text_of_file(shell.path / "u.png").starts_with("\x89PNG"));
}

} // namespace bip::testing
