// What a study shows, in each of its forms.
#pragma once

#include "cli/plot/figure.hpp"
#include "cli/studies/commands.hpp"
#include "runtime/studies/calibration.hpp"

#include <nlohmann/json.hpp>

namespace bip::studies {

struct Findings {
    std::string table;
    std::optional<plot::Figure> figure;
    std::string conclusion;
    nlohmann::ordered_json json;
    Doubts doubts;
};

// Each makes its study. One file each.
Findings mode_findings(const Model& model, const StudyArguments& arguments, const ShowProgress& progress);
Findings stability_findings(const Study& study, const StudyArguments& arguments,
                            const Certificate& certificate);
Findings refinement_findings(const Study& study, const StudyArguments& arguments,
                             const Certificate& certificate);
Findings calibration_findings(const Study& study, const CalibrationRequest& request);

} // namespace bip::studies
