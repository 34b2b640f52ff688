#include "cli/repl/pictures.hpp"

#include "cli/plot/builders.hpp"
#include "cli/plot/image.hpp"
#include "cli/repl/plot_item.hpp"
#include "compiler/fault.hpp"
#include "grammar/characters.hpp"
#include "runtime/sketch/drawn_form.hpp"
#include "runtime/sketch/sketcher.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace bip::repl {
namespace {

using plot::Figure;
using plot::Panel;

constexpr std::size_t shown_draws = 3;

bool holds_data(const NodeRef& node) {
    return std::ranges::any_of(nodes_below({&node, 1}), [](const NodeRef& part) {
        return part->kind == Node::Kind::simulation ||
               (part->kind == Node::Kind::data && part->type.is(Type::Kind::array));
    });
}

class Picture {
public:
    explicit Picture(Questions& questions)
        : questions_(&questions), model_(&questions.problem().compilation.model) {
        for (std::size_t question = 0; question < questions.size(); ++question)
            items_.push_back(item_of(question));
        if (std::ranges::all_of(items_, [](const Item& item) { return !item.values.empty(); }))
            return;
        JointDraws draws = questions.draws(true);
        origin = questions.origin_text(draws) + "\n";
        warning = questions.warning(draws);
        chains_ = draws.chains;
        auto next = draws.quantities.begin();
        for (Item& item : items_) {
            if (!item.values.empty())
                continue;
            item.places = std::move(next->places);
            item.draws = std::move(next++->values);
        }
    }

    Figure figure() {
        const auto is_random_number = [](const Item& item) { return item.draws && item.is_number(); };
        if (std::ranges::any_of(items_, is_random_number))
            return of_numbers();
        if (std::ranges::all_of(items_, &Item::is_number))
            fail(items_.front().span, "a known number makes no picture", "type it without `:plot`");
        if (std::ranges::all_of(items_, [&](const Item& item) { return pixels_of(item).is_image(); }))
            return of_images();
        for (const Item& item : items_)
            if (item.places.is_image())
                fail(item.span, "a field in the plane can share a picture only with other images");
        if (items_.size() == 1)
            if (const Likelihood* likelihood = predicted_by(items_.front()))
                return plot::figure_of(over_data(items_.front(), *likelihood));
        place_vectors();
        if (const Item& item = items_.front();
            items_.size() == 1 && item.draws && is_event(item.node, item.draws->values))
            return plot::figure_of(plot::chance_panel(item.name, item.means()));
        return of_curves();
    }

    std::string origin;
    std::string warning;

private:
    Item item_of(std::size_t question) const {
        const NodeRef& node = questions_->node(question);
        const std::uint32_t source = questions_->problem().request.questions[question];
        const auto length = static_cast<std::uint32_t>(questions_->sources()[source].text.size());
        Item item{questions_->text(question), {source, 0, length}, node};
        if (node->type.kind != Type::Kind::array && node->type.kind != Type::Kind::field)
            fail(item.span, fmt::format("this is {}, which has no numbers to plot", describe(node->type)),
                 node->type.is(Type::Kind::table) ? "choose its columns, as in `:plot d.t, d.y`" : "");
        if (!questions_->is_random(question)) {
            Curve curve = or_refuse(curve_of(node), questions_->sources());
            item.places = std::move(curve.places);
            item.values = std::move(curve.values);
        }
        return item;
    }

    std::optional<Curve> truth_of(const Item& item) const {
        if (!questions_->run() || questions_->run()->prior_only)
            return std::nullopt;
        Problem& problem = questions_->problem();
        const std::map<std::string, Curve> truths = simulated_truths(problem.request, problem.host, *model_);
        const auto found = truths.find(item.name);
        return found == truths.end() ? std::nullopt : std::optional(found->second);
    }

    // A run's unknowns are shown jointly. Laws share an axis where they overlap.
    Figure of_numbers() const {
        std::vector<plot::Sample> samples;
        std::vector<double> marked;
        for (const Item& item : items_) {
            if (!item.is_number())
                fail(item.span, fmt::format("{} cannot share a picture with draws of a number",
                                            describe(item.node->type)));
            marked.append_range(item.values);
            if (!item.draws)
                continue;
            const auto truth =
                truth_of(item).transform([](const Curve& curve) { return curve.values.front(); });
            samples.push_back({item.name, {std::from_range, item.draws->values}, chains_, truth});
        }
        if (questions_->run() && samples.size() > 1)
            return plot::pair_figure(samples);
        std::vector<Panel> panels;
        if (overlap())
            panels.push_back(plot::histogram_panel(samples));
        else
            for (const plot::Sample& sample : samples)
                panels.push_back(plot::histogram_panel({&sample, 1}));
        for (Panel& panel : panels)
            if (!marked.empty())
                panel.marks.push_back(
                    {.kind = plot::Mark::Kind::rules, .x = marked, .colour = plot::Colour::ink});
        return panels.size() == 1 ? plot::figure_of(std::move(panels.front()))
                                  : plot::grid_of(std::move(panels));
    }

    bool overlap() const {
        double low = -std::numeric_limits<double>::infinity();
        double high = -low;
        for (const Item& item : items_) {
            if (item.draws) {
                const Band band = band_of(item.draws->view());
                low = std::max(low, band.q05.front());
                high = std::min(high, band.q95.front());
            }
        }
        return low <= high;
    }

    static bool is_prediction(const Item& item, const Likelihood& likelihood) {
        const auto is_item = [&](const NodeRef& part) { return part && part->hash == item.node->hash; };
        return is_item(likelihood.location) || is_item(likelihood.stated_law) ||
               (!likelihood.location && is_item(likelihood.law->inputs.front()));
    }

    // The `observe` line whose prediction or law this is, or that uses it as a forward map.
    const Likelihood* predicted_by(const Item& item) const {
        const Outline outline(questions_->sources().front().text);
        for (const Likelihood& likelihood : model_->likelihoods) {
            if (!item.is_vector() || item.size() != likelihood.data->type.shape.size() + likelihood.dropped)
                continue;
            const bool is_forward = std::ranges::contains(model_->forwards, item.name, &Named::name) &&
                                    std::ranges::contains(outline.needed_by(outline.text(likelihood.span)),
                                                          outline.find(item.name));
            if (is_forward || is_prediction(item, likelihood))
                return &likelihood;
        }
        return nullptr;
    }

    plot::NamedCurve data_of(const Likelihood& likelihood) const {
        Curve data = or_refuse(curve_of(likelihood.data), questions_->sources());
        data.places = places_of(likelihood, *model_, questions_->sources());
        return {likelihood.name, std::move(data)};
    }

    Panel over_data(Item item, const Likelihood& likelihood) const {
        plot::NamedCurve data = data_of(likelihood);
        if (data.curve.places.is_image())
            data.curve.places = Places::indexes(data.curve.values.size());
        if (likelihood.dropped > 0)
            item.select(likelihood.kept, {});
        if (item.draws)
            return plot::fit_panel(
                {data.name, data.curve.places, data.curve.values, band_of(item.draws->view())},
                is_prediction(item, likelihood) ? "" : item.name);
        item.put_against({Places::Kind::points, data.curve.places.x, data.curve.places.label});
        data.curve.places.kind = Places::Kind::entries;
        return plot::curves_panel(
            std::array{std::move(data), plot::NamedCurve{item.name, {item.places, item.values}}});
    }

    Places pixels_of(const Item& item) const { return item.is_vector() ? own_places(item) : item.places; }

    // One item is shown in full. Of several, each random one has its median, or else draws from its prior.
    Figure of_images() {
        for (Item& item : items_)
            item.places = pixels_of(item);
        const Item& first = items_.front();
        if (items_.size() == 1) {
            if (const Likelihood* likelihood = predicted_by(first); likelihood && likelihood->dropped == 0)
                return beside_data(first, *likelihood);
            if (first.draws && is_event(first.node, first.draws->values))
                return plot::image_chance_figure(first.name, first.means(), spread(first));
            if (first.draws && questions_->run())
                return plot::image_spread_figure(first.name, spread(first));
        }
        std::vector<Panel> panels;
        const auto add = [&](const std::string& title, const Item& item, std::span<const double> values) {
            panels.push_back(plot::image_panel(title, {item.places, {std::from_range, values}}));
        };
        for (const Item& item : items_) {
            if (!item.draws)
                add(item.name, item, item.values);
            else if (questions_->run())
                add(item.name + ": median", item, band_of(item.draws->view()).q50);
            else
                for (std::size_t draw = 0; draw < (items_.size() == 1 ? 4UZ : 2UZ); ++draw)
                    add(item.name + ": draw", item, item.draws->row(draw * spacing_of(item, 4)));
        }
        return panels.size() == 1 ? plot::figure_of(panels.front()) : plot::images_figure(std::move(panels));
    }

    Figure beside_data(const Item& item, const Likelihood& likelihood) const {
        const plot::NamedCurve data = data_of(likelihood);
        const Fit fit{data.name, item.places, data.curve.values,
                      item.draws ? band_of(item.draws->view()) : Band{.q50 = item.values}};
        Figure figure = plot::image_fit_figure(fit);
        Panel& prediction = figure.panels.back();
        if (item.draws && !questions_->run()) {
            prediction =
                plot::image_panel(item.name + ": draw", {item.places, {std::from_range, item.draws->row(0)}});
            return figure;
        }
        const bool predicts = is_prediction(item, likelihood);
        prediction.title = item.draws && predicts ? prediction.title : item.name;
        if (predicts)
            figure.panels.append_range(plot::image_residual_figure(fit).panels);
        return figure;
    }

    // A known vector that comes first gives the places of the later ones of its length.
    void place_vectors() {
        const Item first = items_.front();
        const auto fits = [&](const Item& item) { return item.is_vector() && item.size() == first.size(); };
        const bool has_axis = first.is_vector() && !first.draws && std::ranges::count_if(items_, fits) > 1;
        if (has_axis)
            items_.erase(items_.begin());
        for (Item& item : items_) {
            if (!item.is_vector())
                continue;
            if (has_axis && !fits(item))
                fail(item.span, fmt::format("this has {} entries, but `{}` has {}", item.size(),
                                            excerpt(first.name), first.size()));
            Places places =
                has_axis ? Places{Places::Kind::points, first.values, first.name} : own_places(item);
            if (places.is_image())
                places = Places::indexes(item.size());
            if (!item.draws && (holds_data(item.node) || !has_axis))
                places.kind = Places::Kind::entries;
            item.put_against(places);
        }
    }

    Places own_places(const Item& item) const {
        for (const Likelihood& likelihood : model_->likelihoods)
            if (likelihood.data->hash == item.node->hash)
                return places_of(likelihood, *model_, questions_->sources());
        return places_of(item.node, *model_, questions_->sources());
    }

    // A run's first draws are neighbours in one chain, so those shown are spaced out.
    std::size_t spacing_of(const Item& item, std::size_t shown) const {
        return questions_->run() || chains_ > 1 ? item.draws->rows / shown : 1;
    }

    Spread spread(const Item& item) const {
        Spread result = spread_of(item.places, item.draws->view(), 0);
        const std::size_t spacing = spacing_of(item, shown_draws);
        for (std::size_t draw = 0; draw < shown_draws; ++draw)
            result.draws.emplace_back(std::from_range, item.draws->row(draw * spacing));
        result.truth = item.is_vector() && item.places.label != "index" ? std::nullopt : truth_of(item);
        return result;
    }

    // A panel for each random item, with the known ones over each.
    Figure of_curves() const {
        std::vector<plot::NamedSpread> spreads;
        std::vector<plot::NamedCurve> curves;
        std::vector<double> levels;
        for (const Item& item : items_) {
            if (item.draws)
                spreads.push_back({item.name, spread(item)});
            else if (item.is_number())
                levels.append_range(item.values);
            else
                curves.push_back({item.name, {item.places, item.values}});
        }
        const Panel known = plot::curves_panel(curves);
        Figure figure = spreads.empty() ? plot::figure_of(known) : plot::draws_figure(spreads);
        for (std::size_t i = 0; i < figure.panels.size(); ++i) {
            Panel& panel = figure.panels[i];
            if (questions_->run())
                panel = plot::spread_panel(spreads[i].name, spreads[i].spread);
            for (std::size_t j = 0; j < curves.size() && !spreads.empty(); ++j) {
                plot::Mark& mark = panel.marks.emplace_back(known.marks[j]);
                mark.colour = j == 0 ? plot::Colour::ink : plot::series_colour(shown_draws + j - 1);
                mark.label = curves[j].name;
            }
            if (!levels.empty())
                panel.marks.push_back(
                    {.kind = plot::Mark::Kind::rules, .y = levels, .colour = plot::Colour::ink});
        }
        return figure;
    }

    Questions* questions_;
    const Model* model_;
    std::vector<Item> items_;
    std::size_t chains_ = 1;
};

} // namespace

Drawing drawing_of(Questions& questions) {
    Picture picture(questions);
    return {picture.figure(), picture.origin, picture.warning};
}

} // namespace bip::repl
