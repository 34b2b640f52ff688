// Compiling a model that is still being written.
#pragma once

#include "compiler/compile.hpp"

namespace bip {

// What a diagnostic says is missing, if a further statement could supply it: a name, or `observe y`.
std::optional<std::string> awaited_by(const Diagnostic& diagnostic, const Sources& sources);

// The unknowns of an earlier model stand for the priors of their names, unless those are pinned.
Compilation compile_with_unknowns(const Request& request, Host& host, const Model& earlier);

} // namespace bip
