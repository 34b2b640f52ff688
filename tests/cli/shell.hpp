// A scratch folder in which to run the program.
#pragma once

#include "tests/support/scratch_folder.hpp"

#include <fmt/core.h>
#include <sys/wait.h>

namespace bip::testing {

struct Outcome {
    int code = 0;
    std::string out;
    std::string errors;
};

class Shell : public ScratchFolder {
public:
    Outcome bip(const std::string& arguments) const {
        const std::string command =
            fmt::format("cd '{}' && '{}' {} >stdout 2>stderr", path.string(), BIP_PROGRAM, arguments);
        const int status =
            std::system(command.c_str()); // NOLINT(concurrency-mt-unsafe, bugprone-command-processor)
        return {WIFEXITED(status) ? WEXITSTATUS(status) : -1, text_of_file(path / "stdout"),
                text_of_file(path / "stderr")};
    }
};

} // namespace bip::testing
