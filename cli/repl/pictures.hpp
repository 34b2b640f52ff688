// Choosing a figure from the types of some expressions.
#pragma once

#include "cli/plot/figure.hpp"
#include "cli/repl/questions.hpp"

namespace bip::repl {

struct Drawing {
    plot::Figure figure;
    std::string origin;  // a line that says where the draws are from, if there are any
    std::string warning; // for a file, which is seen without that line
};

// Raises a Fault if the expressions cannot share a picture.
Drawing drawing_of(Questions& questions);

} // namespace bip::repl
