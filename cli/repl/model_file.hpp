// A session as a model file.
#pragma once

#include "cli/repl/session.hpp"

namespace bip::repl {

struct ModelFile {
    std::string text;
    std::vector<std::string> set_aside; // the keys of the statements that became comments
};

// Data paths are made to hold from `destination`, and statements that wait for a name become comments.
ModelFile model_file(const Session& session, const std::filesystem::path& destination);

} // namespace bip::repl
