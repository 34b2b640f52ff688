#include "runtime/run/disk_room.hpp"

#include "compiler/fault.hpp"
#include "runtime/program/discretiser.hpp"
#include "runtime/run/schedule.hpp"

#include <algorithm>

namespace bip {
namespace {

std::size_t entries_by_modes(const Model& model) {
    double entries = 0;
    for (const Prior& prior : model.priors)
        if (const Node& law = *prior.law(); law.builtin != nullptr && law.builtin->position_of("modes"))
            entries += std::ranges::fold_left(Discretiser().value(law.argument("modes"))->entries, 1.0,
                                              std::multiplies<>());
    return static_cast<std::size_t>(entries);
}

} // namespace

// An earlier run's logs count as room, so a folder that exists is left to the run.
Result<void> check_disk_room(const Model& model, const RunOptions& options) {
    std::error_code failure;
    const std::filesystem::path parent =
        options.folder ? std::filesystem::absolute(*options.folder, failure).parent_path() : ".";
    const std::uint64_t free_bytes = std::filesystem::space(parent, failure).available;
    if (failure || options.resume || (options.folder && std::filesystem::exists(*options.folder, failure)))
        return {};
    return catching([&] { return entries_by_modes(model); })
        .and_then([&](std::size_t entries) -> Result<void> {
            constexpr std::size_t slow_to_discretise = 100'000;
            return entries < slow_to_discretise ? Result<void>()
                                                : require_room(least_size(entries, 0, options), free_bytes);
        });
}

} // namespace bip
