// A model's syntax and what its names mean, which needs no data and survives any fault.
#pragma once

#include "compiler/ir/builtin.hpp"
#include "compiler/lower/names.hpp"
#include "grammar/parse.hpp"

namespace bip {

class Outline {
    Diagnostics ignored_;

public:
    explicit Outline(const Sources& sources)
        : file(sources.empty() ? syntax::File{} : parse_file(sources, 0, ignored_)),
          names(file, {}, sources, ignored_) {}
    Outline(const Outline&) = delete;
    Outline& operator=(const Outline&) = delete;

    // Null if the file does not define the name.
    const syntax::Statement* definition_of(std::string_view name) const {
        const Definition* definition = names.find(name);
        return definition ? definition->statement : nullptr;
    }

    // What a call of this name may mean; nothing if it means a parameter or one of the file's values.
    std::vector<const Builtin*> builtins_called(std::string_view name, bool is_parameter) const {
        if ((is_parameter || names.find(name) != nullptr) && !names.calls_law(name))
            return {};
        const Builtin* space = space_spelled(name);
        return space ? std::vector{space} : builtins_spelled(name);
    }

    syntax::File file;
    Names names;
};

} // namespace bip
