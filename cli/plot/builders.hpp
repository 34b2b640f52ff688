// From numbers to panels and figures.
#pragma once

#include "cli/plot/figure.hpp"
#include "runtime/sketch/curves.hpp"

namespace bip::plot {

// field_panels.cpp

// A field or a vector: its median, its 50% and 90% bands, a few draws, and the truth if there is one.
Panel spread_panel(const std::string& name, const Spread& spread);

// Of values that are 0 or 1: the probability of 1 at each place, as bars.
Panel chance_panel(const std::string& name, const Curve& chances, const std::optional<Curve>& truth = {});

struct NamedSpread {
    std::string name;
    Spread spread;
};

// A panel for each of one or more, with the draws in front. The n-th draw has one colour in all.
Figure draws_figure(std::span<const NamedSpread> spreads);

struct NamedCurve {
    std::string name;
    Curve curve;
};

// Known values: fields as lines or steps, and entries as points. For y against x, give x as the places.
Panel curves_panel(std::span<const NamedCurve> curves);

// The data over the bands of their prediction.
// `instead` names what is drawn in the prediction's place.
Panel fit_panel(const Fit& fit, const std::string& instead = {});

// The data less the median prediction, over the band in which new data would fall. It needs either band.
Panel residual_panel(const Fit& fit);

// image_panels.cpp: the same for places that are pixels.

Figure images_figure(std::vector<Panel> panels);
Panel image_panel(const std::string& name, const Curve& image);

// The median and the width of the 90% band; the truth and the error, if there is one; and two draws.
Figure image_spread_figure(const std::string& name, const Spread& spread);
Figure image_chance_figure(const std::string& name, const Curve& chances, const Spread& spread);

// The data beside the median prediction.
Figure image_fit_figure(const Fit& fit);
// Their difference, as it is and in standard deviations of new data.
Figure image_residual_figure(const Fit& fit);

// sample_panels.cpp

// The draws of one number.
struct Sample {
    std::string name;
    std::vector<double> values; // chains of equal length, one after another
    std::size_t chains = 1;
    std::optional<double> truth;
};

// Of one or more samples. Whole numbers get a bar each, an atom is marked with its probability, and far
// tails are cut off.
Panel histogram_panel(std::span<const Sample> samples);

// Draws of `y` against the same draws of `x`.
Panel scatter_panel(const Sample& x, const Sample& y);

// Histograms on the diagonal, and a scatter for each pair below it.
Figure pair_figure(std::span<const Sample> samples);

Panel trace_panel(const Sample& sample);

// How far each chain's distribution of ranks is from uniform. Chains that agree stay near 0.
Panel rank_panel(const Sample& sample);

} // namespace bip::plot
