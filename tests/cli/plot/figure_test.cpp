// From numbers to figures, and from figures to text.
#include "cli/plot/axes.hpp"
#include "cli/plot/builders.hpp"
#include "cli/plot/geometry.hpp"
#include "cli/plot/render.hpp"
#include "cli/plot/text.hpp"
#include "runtime/laws/random.hpp"
#include "runtime/statistics/diagnostics.hpp"

#include <catch2/catch.hpp>
#include <rapidcheck.h>

#include <numbers>
#include <ranges>

namespace bip::plot {
namespace {

using Catch::Contains;
using Values = std::vector<double>;

Values cauchy_draws(std::size_t count, std::uint64_t seed) {
    Random random(seed);
    Values values(count);
    std::ranges::generate(values, [&] { return std::tan(std::numbers::pi * (random.uniform() - 0.5)); });
    return values;
}

Figure points_figure(const std::string& name, Values values) {
    const NamedCurve curve{name, {Places::indexes(values.size()), std::move(values)}};
    return figure_of(curves_panel({&curve, 1}));
}

Panel histogram_of(Values values) {
    const Sample sample{"v", std::move(values)};
    return histogram_panel({&sample, 1});
}

std::size_t widest_line(std::string_view text) {
    std::size_t columns = 0;
    for (const auto line : text | std::views::split('\n'))
        columns = std::max(columns, columns_of(std::string_view(line)));
    return columns;
}

double value_of(std::string label) {
    for (const auto& [from, to] : {std::pair<std::string, std::string>{"−", "-"},
                                   {"×10", "e"},
                                   {"⁻", "-"},
                                   {"⁰", "0"},
                                   {"¹", "1"},
                                   {"²", "2"},
                                   {"³", "3"},
                                   {"⁴", "4"},
                                   {"⁵", "5"},
                                   {"⁶", "6"},
                                   {"⁷", "7"},
                                   {"⁸", "8"},
                                   {"⁹", "9"}})
        while (label.contains(from))
            label.replace(label.find(from), from.size(), to);
    return std::stod(label);
}

rc::Gen<double> awkward_number() {
    constexpr double infinity = std::numeric_limits<double>::infinity();
    return rc::gen::oneOf(rc::gen::arbitrary<double>(),
                          rc::gen::element(0.0, 1.0, 1 + 1e-15, 5e-324, 1.7e308, -1.7e308, infinity,
                                           -infinity, EntrySummary::none));
}

} // namespace

TEST_CASE("a band holds the quantiles of each column, gaps aside") {
    const bool holds = rc::check([] {
        const auto rows = *rc::gen::inRange<std::size_t>(1, 300);
        const auto columns = *rc::gen::inRange<std::size_t>(1, 20);
        Values values = cauchy_draws(rows * columns, *rc::gen::arbitrary<std::uint64_t>());
        std::ranges::replace_if(values, [](double value) { return value > 5; }, EntrySummary::none);
        const MatrixView draws = MatrixView::of(values, rows, columns);
        const Band band = band_of(draws);
        for (std::size_t column = 0; column < columns; ++column) {
            Values sorted;
            for (std::size_t row = 0; row < rows; ++row)
                if (!std::isnan(draws(row, column)))
                    sorted.push_back(draws(row, column));
            std::ranges::sort(sorted);
            RC_ASSERT(sorted.empty() == std::isnan(band.q50[column]));
            if (sorted.empty()) // RC_ASSERT evaluates both sides of an `or`
                continue;
            for (const auto& [level, found] : {std::pair{0.05, &band.q05},
                                               {0.25, &band.q25},
                                               {0.5, &band.q50},
                                               {0.75, &band.q75},
                                               {0.95, &band.q95}})
                RC_ASSERT((*found)[column] == quantile(sorted, level));
        }
    });
    CHECK(holds);
}

TEST_CASE("a tick lies where its label says") {
    CHECK(rc::check([] {
        const double length = *rc::gen::inRange(10, 100) * std::pow(10, *rc::gen::inRange(-30, 30));
        const double low = length * *rc::gen::inRange(-1000, 1000) * std::pow(10, *rc::gen::inRange(-3, 6));
        const std::vector<Tick> ticks = ticks_of({}, {low, low + length}, *rc::gen::inRange(20, 600), 15, 7);
        RC_ASSERT(ticks.size() >= 2U);
        for (const Tick& tick : ticks)
            RC_ASSERT(std::abs((value_of(tick.label) - low) / length - tick.share) < 1e-4);
    }));
    const auto labels = [](const Axis& axis, Range range) {
        return ticks_of(axis, range, 400, 60) | std::views::transform(&Tick::label) |
               std::ranges::to<std::vector>();
    };
    CHECK(labels({}, {1851, 1963}) ==
          std::vector<std::string>{"1860", "1880", "1900", "1920", "1940", "1960"});
    CHECK(labels({.whole = true}, {-1.4, 1.4}) == std::vector<std::string>{"−1", "0", "1"});
}

TEST_CASE("axes cut off heavy tails, and keep narrow peaks") {
    const Values noise = cauchy_draws(4000, GENERATE(1U, 2U, 3U));
    const Figure figure = points_figure("y", noise);
    const Range range = y_range(figure.panels.front());
    CHECK(range.high - range.low < (std::ranges::max(noise) - std::ranges::min(noise)) / 8);
    CHECK(range.low < -6.4);
    CHECK(range.high > 6.4);
    CHECK_THAT(terminal_text(figure, {}), Contains("▴") && Contains("▾"));

    Values peaked = noise;
    std::fill_n(&peaked[2000], 3, 1e4);
    CHECK(y_range(points_figure("y", peaked).panels.front()).high > 1e4);

    const Panel histogram = histogram_of(noise);
    CHECK(x_range(histogram).high < 20);
    CHECK_THAT(histogram.note, Contains("% off the axis"));
}

TEST_CASE("histograms give each count a bar, and each atom its probability") {
    const Mark counts = histogram_of({0, 0, 1, 3}).marks.front();
    CHECK(counts.x == Values{-0.5, 0.5, 1.5, 2.5, 3.5});
    CHECK(counts.y == Values{0.5, 0.25, 0, 0.25});

    CHECK(histogram_of({0, 1, 1, NAN}).note == "25% not finite");

    Values mixed(1000, 0.0);
    std::ranges::generate(mixed | std::views::take(400),
                          [random = Random(1)] mutable { return random.uniform(); });
    const Panel panel = histogram_of(mixed);
    CHECK(panel.note == "60% at 0");
    const Mark& bars = panel.marks.front();
    CHECK(std::ranges::fold_left(bars.y, 0.0, std::plus()) * (bars.x[1] - bars.x[0]) == Approx(0.4));
}

TEST_CASE("a rank plot tells a stray chain from chains that agree") {
    Sample sample{"v", cauchy_draws(4000, 1), 4};
    const auto reach = [&](std::size_t mark) {
        const Mark drawn = rank_panel(sample).marks[mark];
        return std::max(std::ranges::max(drawn.y), -std::ranges::min(drawn.y));
    };
    CHECK(reach(1) < reach(0));
    for (double& value : sample.values | std::views::take(1000))
        value += 1;
    CHECK(reach(1) > reach(0));
}

TEST_CASE("steps are drawn as steps, and thinning keeps a spike") {
    const Frame frame{{0, 2}, {0, 4}, 100, 100};
    const Stroke steps = strokes_of({.x = {0, 1, 2}, .y = {1, 3}, .steps = true}, frame).front();
    REQUIRE(steps.size() == 4);
    CHECK(steps[1].x == 50);
    CHECK(steps[2].x == 50);
    CHECK(steps[2].y == 25);

    Mark line{.x = Places::indexes(100'000).x, .y = Values(100'000)};
    line.y[54'321] = 4;
    const Stroke thinned = strokes_of(line, {{1, 1e5}, {0, 4}, 100, 100}).front();
    CHECK(thinned.size() < 12);
    CHECK(std::ranges::min(thinned, {}, &Point::y).y == 0);
}

TEST_CASE("files stay small however many values there are") {
    CHECK(svg_text(points_figure("y", cauchy_draws(4000, 1))).size() < 45'000);
    const Sample sample{"v", cauchy_draws(400'000, 1), 4};
    CHECK(svg_text(grid_of({trace_panel(sample), rank_panel(sample), scatter_panel(sample, sample)})).size() <
          35'000);
}

TEST_CASE("any numbers give a picture that fits its width") {
    CHECK(rc::check([] {
        const auto size = *rc::gen::inRange<std::size_t>(1, 12);
        const Values values = *rc::gen::container<Values>(4 * size, awkward_number());
        const auto kind = *rc::gen::element(Places::Kind::entries, Places::Kind::points, Places::Kind::cells);
        const Places places{kind, Places::indexes(size + (kind == Places::Kind::cells ? 1 : 0)).x, "深さ"};
        const std::vector<Sample> samples{{"幅の広い名前 of some length", values, 2, values.front()},
                                          {"b", values, 2}};
        const Screen screen{.width = *rc::gen::inRange<std::size_t>(1, 130)};
        for (const Figure& figure :
             {figure_of(spread_panel("u", spread_of(places, MatrixView::of(values, 4, size)))),
              pair_figure(samples),
              grid_of({histogram_panel(samples), trace_panel(samples[0]), rank_panel(samples[0])})}) {
            const std::string text = terminal_text(figure, screen);
            RC_ASSERT(widest_line(text) <= screen.width);
            RC_ASSERT(!text.contains('\x1b'));
            const std::string svg = svg_text(figure);
            RC_ASSERT(!svg.contains("nan") && !svg.contains("inf") && !svg.contains("9223372036"));
        }
    }));
}

TEST_CASE("names stay text") {
    const Figure figure = points_figure("<b>\"&\x1b[2J\xFF", {1, 2});
    CHECK_THAT(svg_text(figure), Contains("&#60;b&#62;&#34;&#38;\uFFFD[2J\uFFFD") && !Contains("<b>"));
    CHECK_THAT(terminal_text(figure, {.colour = true}), Contains("<b>\"&\uFFFD[2J") && Contains("\x1b[1m"));
}

} // namespace bip::plot
