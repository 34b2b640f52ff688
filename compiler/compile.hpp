// The compiler's driver: text to syntax tree to IR.
#pragma once

#include "compiler/host.hpp"
#include "compiler/ir/model.hpp"

namespace bip {

// The sources of one compilation. The first is the model file.
struct Request {
    Sources sources;
    std::vector<std::uint32_t> assignments; // sources of the form NAME=EXPR, as given to --set
    std::vector<std::uint32_t> questions;   // sources that are expressions, lowered in the model's scope

    static Request of_model(std::string name, std::string text);
    void add_assignment(std::string text);
    void add_question(std::string text);
};

// The model is whole only if there are no diagnostics.
struct Compilation {
    Model model;
    std::vector<NodeRef> answers;             // one for each question
    std::vector<std::pair<Span, Type>> types; // of each expression that was lowered
    Diagnostics diagnostics;                  // in the order of the text
};

Compilation compile(const Request& request, Host& host);

// The unknowns of an earlier model stand for the priors of their names, unless those are pinned.
Compilation compile_with_unknowns(const Request& request, Host& host, const Model& earlier);

} // namespace bip
