#include "runtime/kernels/jumps/columns.hpp"

#include "runtime/laws/normal_map.hpp"

namespace bip {
namespace {

// The counts and places have the form of marks, with nothing to add or scale.
std::vector<Marks> parts_of(const DiscreteModel& model, const JumpTerm& term) {
    std::vector<Marks> parts{{{term.counts}, model.latents[term.counts].input->size, filled(0), filled(1)}};
    if (term.places)
        parts.push_back({{*term.places},
                         model.latents[*term.places].input->size / term.slots.value_or(1),
                         filled(0),
                         filled(1)});
    parts.append_range(term.marks);
    return parts;
}

// For each part: its location, its scale, then its law's parameters.
std::vector<Value> settings_of(const DiscreteModel& model, const JumpTerm& term) {
    std::vector<Value> settings;
    for (const Marks& part : parts_of(model, term)) {
        settings.insert(settings.end(), {part.location, part.scale});
        settings.append_range(model.latents[part.latents.front()].laws.parameters);
    }
    return settings;
}

Evaluator settings_from_noise(const Posterior& posterior, const JumpTerm& term, const Block& parameters) {
    Schedule schedule;
    for (const std::size_t latent : parameters)
        schedule.varying.push_back(posterior.noise[latent]);
    Replacements from_noise = posterior.from_noise;
    for (const Value& setting : settings_of(*posterior.model, term))
        schedule.wanted.push_back(with_replaced(setting, from_noise));
    return evaluator_of(schedule);
}

} // namespace

double Column::from_normal(std::size_t entry, double noise) const {
    if (!table)
        return law(entry).from_normal(noise);
    double value = 0;
    table->from_normals({&noise, 1}, {&value, 1});
    return value;
}

Block latents_of(const JumpTerm& term) {
    Block latents{term.counts};
    if (term.places)
        latents.push_back(*term.places);
    for (const Marks& marks : term.marks)
        latents.append_range(marks.latents);
    return latents;
}

Block parameters_of(const DiscreteModel& model, const JumpTerm& term) {
    return latents_below(model.latents, settings_of(model, term));
}

Columns::Columns(const Posterior& posterior, const JumpTerm& term)
    : parameters_(parameters_of(*posterior.model, term)), first_marks_(term.places ? 2 : 1),
      most_jumps_(term.slots.value_or(std::size_t{1} << 50U)),
      evaluator_(settings_from_noise(posterior, term, parameters_)) {
    for (const Marks& part : parts_of(*posterior.model, term)) {
        const std::size_t size = posterior.size_of(part.latents);
        families_.push_back(&posterior.model->latents[part.latents.front()].laws);
        all_.push_back({size_, posterior.offsets[part.latents.front()], part.width, size / part.width,
                        part.stability, families_.back()->fixed});
        if (const std::vector<LawRef>& laws = all_.back().laws;
            laws.size() == 1 && MapTable::serves(*laws.front()))
            all_.back().table = std::make_shared<const MapTable>(laws.front());
        size_ += size;
    }
}

bool Columns::set_laws(std::span<const double> noise) {
    evaluator_.run(noise);
    std::size_t output = 0;
    std::vector<std::span<const double>> parameters;
    for (std::size_t i = 0; i < all_.size(); ++i) {
        Column& column = all_[i];
        column.locations.assign_range(evaluator_.output(output++));
        column.scales.assign_range(evaluator_.output(output++));
        parameters.resize(families_[i]->parameters.size());
        std::ranges::generate(parameters, [&] { return evaluator_.output(output++); });
        if (i == 0)
            rates_.assign_range(parameters.front());
        if (families_[i]->fixed.empty())
            column.laws = families_[i]->at(parameters);
        if (column.laws.empty())
            return false;
    }
    return true;
}

} // namespace bip
