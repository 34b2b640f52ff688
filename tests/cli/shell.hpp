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
    // A line of shell, in which `bip` is the program under test.
    Outcome command(std::string_view line, std::string_view input = {}) const {
        const ScratchFolder elsewhere;
        const std::string whole =
            fmt::format("cd '{}' && bip() {{ '{}' \"$@\"; }} && {{ {}\n}} <'{}' >stdout 2>stderr",
                        path.string(), BIP_PROGRAM, line, elsewhere.write("stdin", input).string());
        const int status =
            std::system(whole.c_str()); // NOLINT(concurrency-mt-unsafe, bugprone-command-processor)
        return {WIFEXITED(status) ? WEXITSTATUS(status) : -1, text_of_file(path / "stdout"),
                text_of_file(path / "stderr")};
    }

    Outcome bip(const std::string& arguments) const { return command("bip " + arguments); }
};

} // namespace bip::testing
