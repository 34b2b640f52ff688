// plots.json, written and read.
#include "runtime/run/inputs.hpp"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

namespace bip {
namespace {

using OrderedJson = nlohmann::ordered_json;
using Doubles = std::vector<double>;

constexpr std::array<std::string_view, 4> kind_names{"entries", "points", "cells", "pixels"};
constexpr std::array<std::pair<const char*, Doubles Band::*>, 5> quantiles{{{"q05", &Band::q05},
                                                                            {"q25", &Band::q25},
                                                                            {"q50", &Band::q50},
                                                                            {"q75", &Band::q75},
                                                                            {"q95", &Band::q95}}};

OrderedJson json_of(const Places& places) {
    OrderedJson record{
        {"kind", kind_names[std::to_underlying(places.kind)]}, {"label", places.label}, {"x", places.x}};
    if (places.is_image())
        record.update({{"y_label", places.y_label}, {"y", places.y}, {"to_scale", places.is_to_scale}});
    return record;
}

OrderedJson json_of(const Band& band) {
    OrderedJson record;
    if (!band.q50.empty())
        for (const auto& [name, values] : quantiles)
            record[name] = band.*values;
    return record;
}

OrderedJson json_of(const Variable& variable, const Spread& spread) {
    OrderedJson record{{"name", variable.name},
                       {"report", variable.is_report},
                       {"lacks_mean", variable.lacks_mean},
                       {"lacks_variance", variable.lacks_variance},
                       {"moments_proved", variable.moments_proved},
                       {"axes", OrderedJson::array()}};
    for (const Axis& axis : variable.axes)
        record["axes"].push_back({{"name", axis.name}, {"coordinates", axis.coordinates}});
    record["places"] = json_of(spread.places);
    record["band"] = json_of(spread.band);
    record["draws"] = spread.draws;
    record["truth"] = nullptr;
    if (spread.truth)
        record["truth"] = {{"places", json_of(spread.truth->places)}, {"values", spread.truth->values}};
    return record;
}

void require(bool holds) {
    if (!holds)
        throw std::runtime_error("its parts do not fit together");
}

const OrderedJson& list(const OrderedJson&&) = delete;
const OrderedJson& list(const OrderedJson& value) {
    require(value.is_array());
    return value;
}

// JSON writes what is not finite as null.
Doubles numbers_in(const OrderedJson& values, std::optional<std::size_t> size = std::nullopt) {
    require(list(values).size() == size.value_or(values.size()));
    Doubles numbers;
    for (const OrderedJson& value : values)
        numbers.push_back(value.is_null() ? EntrySummary::none : value.get<double>());
    return numbers;
}

Places places_in(const OrderedJson& record) {
    const auto* const kind = std::ranges::find(kind_names, record.at("kind").get<std::string>());
    require(kind != kind_names.end());
    Places places{static_cast<Places::Kind>(kind - kind_names.begin()), numbers_in(record.at("x")),
                  record.at("label")};
    if (places.is_image()) {
        places.y = numbers_in(record.at("y"));
        places.y_label = record.at("y_label");
        places.is_to_scale = record.at("to_scale");
        require(places.x.size() > 1 && places.y.size() > 1);
    }
    return places;
}

Band band_in(const OrderedJson& record, std::size_t size) {
    Band band;
    if (!record.is_null())
        for (const auto& [name, values] : quantiles)
            band.*values = numbers_in(record.at(name), size);
    return band;
}

Variable variable_in(const OrderedJson& record) {
    Variable variable{.name = record.at("name"),
                      .is_report = record.at("report"),
                      .lacks_mean = record.at("lacks_mean"),
                      .lacks_variance = record.at("lacks_variance"),
                      .moments_proved = record.at("moments_proved")};
    for (const OrderedJson& axis : list(record.at("axes")))
        variable.axes.emplace_back(axis.at("name"), numbers_in(axis.at("coordinates")));
    require(variable.axes.size() <= 2);
    return variable;
}

Spread spread_in(const OrderedJson& record, const Variable& variable) {
    Spread spread{places_in(record.at("places"))};
    const std::size_t size = spread.places.size();
    spread.band = band_in(record.at("band"), size);
    require(!spread.band.q50.empty() || size == variable.size());
    for (const OrderedJson& draw : list(record.at("draws")))
        spread.draws.push_back(numbers_in(draw, size));
    if (const OrderedJson& truth = record.at("truth"); !truth.is_null()) {
        const Places places = places_in(truth.at("places"));
        require(places.is_image() == spread.places.is_image());
        spread.truth = {places, numbers_in(truth.at("values"), places.size())};
    }
    return spread;
}

} // namespace

std::string plots_json(std::span<const Variable> variables, const Sketch& sketch, bool forced) {
    OrderedJson record{
        {"forced", forced}, {"variables", OrderedJson::array()}, {"observed", OrderedJson::array()}};
    for (std::size_t i = 0; i < variables.size(); ++i)
        record["variables"].push_back(json_of(variables[i], sketch.spreads[i]));
    for (const Fit& fit : sketch.fits)
        record["observed"].push_back({{"name", fit.name},
                                      {"places", json_of(fit.places)},
                                      {"data", fit.data},
                                      {"prediction", json_of(fit.prediction)},
                                      {"new_data", json_of(fit.new_data)}});
    return record.dump(-1, ' ', false, OrderedJson::error_handler_t::replace) + '\n';
}

void parse_plots_json(std::string_view text, SavedRun& run) {
    const OrderedJson whole = OrderedJson::parse(text);
    for (const OrderedJson& record : list(whole.at("variables"))) {
        run.variables.push_back(variable_in(record));
        run.sketch.spreads.push_back(spread_in(record, run.variables.back()));
    }
    for (const OrderedJson& record : list(whole.at("observed"))) {
        const Places places = places_in(record.at("places"));
        require(places.kind != Places::Kind::cells);
        const std::size_t size = places.size();
        run.sketch.fits.emplace_back(record.at("name"), places, numbers_in(record.at("data"), size),
                                     band_in(record.at("prediction"), size),
                                     band_in(record.at("new_data"), size));
    }
}

} // namespace bip
