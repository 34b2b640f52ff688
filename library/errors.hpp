// Diagnostics leave the library as an Error.
#pragma once

#include "grammar/diagnostic.hpp"
#include "library/bip.hpp"

namespace bip {

inline std::string rendered(const Diagnostics& diagnostics, const Sources& sources) {
    std::string text;
    for (const Diagnostic& diagnostic : diagnostics)
        text += render(diagnostic, sources);
    return text;
}

template <typename T>
T or_throw(Result<T> result, const Sources& sources = {}) {
    if (!result)
        throw Error(render(result.error(), sources));
    return *std::move(result);
}

} // namespace bip
