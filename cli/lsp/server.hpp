// `bip lsp`: the Language Server Protocol.
#pragma once

#include "cli/commands.hpp"

#include <cstdio>

namespace bip::lsp {

// Answers messages until `exit` or the end of the input. It is a fault to end without `shutdown`.
Exit serve(int input, std::FILE* output);

// The same on standard input and output, which a model's `read` and a library's chatter then cannot reach.
Exit serve_standard_streams();

} // namespace bip::lsp
