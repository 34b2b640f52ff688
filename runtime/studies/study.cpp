#include "runtime/studies/study.hpp"

#include "compiler/fault.hpp"
#include "runtime/plan/plan.hpp"

namespace bip::studies {

Study study_of(const Model& model, const Effort& effort, const std::optional<std::string>& sampler) {
    Result<Plan> planned = plan(model, {.sampler = sampler});
    if (!planned)
        throw Fault(std::move(planned.error()));
    return {model, planned->model, effort, [planned = *planned, sampler](const DiscreteRef& discrete) {
                return discrete == planned.model ? planned.target : choose_sampler(discrete, sampler);
            }};
}

} // namespace bip::studies
