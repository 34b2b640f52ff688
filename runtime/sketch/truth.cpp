// The values behind simulated data: the model is compiled again with the unknowns pinned as `simulate` pins
// them.
#include "compiler/lower/names.hpp"
#include "grammar/parse.hpp"
#include "runtime/program/discretiser.hpp"
#include "runtime/sketch/drawn_form.hpp"
#include "runtime/sketch/sketcher.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

namespace bip {
namespace {

Request pinned_as_in(const Request& request, const std::string& data_name) {
    Diagnostics none;
    const syntax::File file = parse_file(request.sources, 0, none);
    std::vector<syntax::Statement> assignments;
    assignments.reserve(request.assignments.size());
    for (const std::uint32_t source : request.assignments)
        assignments.push_back(parse_assignment(request.sources, source, none));
    const Names names(file, assignments, request.sources, none);
    const syntax::Expression& call = names.find(data_name)->value();

    Request pinned{.sources = request.sources};
    for (std::size_t i = 0; i < assignments.size(); ++i)
        if (!std::ranges::contains(call.names, assignments[i].name.text, &syntax::Name::text))
            pinned.assignments.push_back(request.assignments[i]);
    for (std::size_t i = 0; i < call.names.size(); ++i)
        if (call.names[i].text != "seed")
            pinned.add_assignment(fmt::format("{}=({})", call.names[i].text,
                                              text_of(request.sources, call.children[i + 1].span)));
    return pinned;
}

bool played_a_part(const Node& simulation, const std::string& unknown) {
    return std::ranges::any_of(simulation.inputs,
                               [&](const NodeRef& input) { return input && input->depends_on(unknown); });
}

// An unknown that is not pinned is drawn again from the stream that the simulation used.
std::map<std::string, Curve> truths_of(const Node& simulation, const Request& request, Host& host,
                                       const std::set<std::string>& wanted) {
    const Compilation pinned = compile(pinned_as_in(request, simulation.text), host);
    Discretiser seeded(
        0, static_cast<std::uint64_t>(Discretiser().value(simulation.inputs[3])->entries.front()));
    std::map<std::string, Curve> truths;
    for (const auto& [name, span, node] : pinned.model.definitions) {
        if (!wanted.contains(name) || !std::ranges::all_of(node->unknowns, [&](const std::string& unknown) {
                return played_a_part(simulation, unknown);
            }))
            continue;
        if (Result<DrawnForm> form = catching([&] { return drawn_form(seeded, node); }))
            truths[name] = {std::move(form->places), {std::from_range, form->values->entries}};
    }
    return truths;
}

} // namespace

std::map<std::string, Curve> simulated_truths(const Request& request, Host& host, const Model& model) {
    std::set<std::string> wanted;
    for (const Prior& prior : model.priors)
        wanted.insert(prior.name());
    for (const Named& report : model.reports)
        wanted.insert(report.name);
    std::map<std::string, Curve> truths;
    for (const Likelihood& likelihood : model.likelihoods) {
        if (likelihood.data->kind != Node::Kind::simulation)
            continue;
        for (const auto& [name, truth] : truths_of(*likelihood.data, request, host, wanted)) {
            if (truths.try_emplace(name, truth).first->second.values != truth.values) {
                truths.erase(name);
                wanted.erase(name);
            }
        }
    }
    return truths;
}

} // namespace bip
