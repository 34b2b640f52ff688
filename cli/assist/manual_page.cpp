#include "cli/assist/manual_page.hpp"

#include "runtime/run/version.hpp"

#include <fmt/format.h>

namespace bip {
namespace {

// The empty glyph keeps a leading dot or quote from being read as a request.
std::string roff_text(std::string_view text) {
    std::string roff = "\\&";
    for (const char character : text) {
        if (character == '-' || character == '\\')
            roff += '\\';
        roff += character;
    }
    return roff;
}

std::string section_of(const CommandDescription& command) {
    std::string usage = "bip " + command.name;
    std::string options;
    for (const OptionDescription& option : command.options) {
        if (option.names.empty())
            usage += ' ' + option.value + (option.repeats ? "..." : "");
        const std::string value =
            option.choices.empty() ? option.value : fmt::to_string(fmt::join(option.choices, "|"));
        if (!std::ranges::contains(option.names, "--help"))
            options += fmt::format(
                ".TP\n\\fB{}\\fR{}\\fI{}\\fR\n{}\n", roff_text(fmt::to_string(fmt::join(option.names, ", "))),
                option.names.empty() ? "" : " ", roff_text(value), roff_text(option.purpose));
    }
    return fmt::format(".SS {}\n{}.\n{}", roff_text(usage), roff_text(command.purpose), options);
}

} // namespace

std::string manual_page(const CommandDescription& program) {
    std::string page = fmt::format(R"(.TH BIP 1 "" "bip {}"
.SH NAME
bip \- check and sample Bayesian inverse problems on function spaces
.SH SYNOPSIS
.B bip
.RI [ COMMAND ]
.RI [ ARGUMENT ...]
.br
.B mpirun \-n
.I N
.B bip\-mpi
.I COMMAND
.RI [ ARGUMENT ...]
.SH DESCRIPTION
A .bip file states bases, priors, a forward map and noise.
bip proves or refutes that the problem is well\-posed, then samples its posterior.
Without a command it opens the prompt.
.SH COMMANDS
)",
                                   version());
    for (const CommandDescription& command : program.commands)
        page += section_of(command);
    return page + R"(.SH EXIT STATUS
0 done; 1 a fault in the model, its data or the run; 2 wrong usage; 3 well\-posedness unproved;
4 ill\-posed; 5 sampled and written, but not converged.
.SH SEE ALSO
.B bip help
explains each statement and built\-in.
The manual is in share/doc/bip and the examples in share/bip/models, under the folder where bip is installed.
)";
}

} // namespace bip
