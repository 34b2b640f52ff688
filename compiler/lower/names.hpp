// The file's names: what each refers to, and an order in which each follows those that it uses.
#pragma once

#include "grammar/diagnostic.hpp"
#include "grammar/syntax.hpp"

#include <map>

namespace bip {

struct Builtin;

struct Definition {
    const syntax::Statement* statement = nullptr;
    const syntax::Expression* replacement = nullptr; // from --set
    bool faulty = false;                             // it uses an undefined name, or itself

    const syntax::Expression& value() const { return replacement ? *replacement : statement->value; }
};

// Reports names that are defined twice, undefined or in a cycle, even inside functions that are never called.
class Names {
public:
    Names(const syntax::File& file, std::span<const syntax::Statement> assignments, const Sources& sources,
          Diagnostics& diagnostics);

    const Definition* find(std::string_view name) const;
    std::span<const std::string> in_order() const { return order_; }
    std::vector<std::string> with_keyword(syntax::Keyword keyword) const;

    // Whether a call of this name means a built-in law, though the file may define the name.
    bool calls_law(std::string_view name) const;
    // The `observe` line whose left side is this name.
    const syntax::Statement* observing(std::string_view name) const;
    // Whether a definition is `simulate(…)`.
    bool simulates(const Definition& definition) const;

    // For an expression that defines no name. False if it uses an undefined one.
    bool resolve(const syntax::Expression& expression) const;

private:
    struct Uses;
    void define(const syntax::Statement& statement, const Sources& sources);
    void replace(const syntax::Statement& assignment);
    void collect(const syntax::Expression& expression, Uses& uses) const;
    void collect_call(const syntax::Expression& call, Uses& uses) const;
    void collect_space(const syntax::Expression& space, Uses& uses) const;
    void report_undefined(const syntax::Expression& name, Uses& uses) const;
    std::vector<syntax::Name> uses_of(Definition& definition) const;
    void sort();

    const syntax::File* file_;
    Diagnostics* diagnostics_;
    std::map<std::string, Definition, std::less<>> definitions_;
    std::vector<std::string> order_;
};

// Which parameter of the built-in an argument of this call is for, if it has one.
std::optional<std::size_t> parameter_for(const Builtin& builtin, const syntax::Expression& call,
                                         std::size_t argument);

// "did you mean `x`?", or nothing.
std::string suggestion(std::string_view name, std::span<const std::string> candidates);

} // namespace bip
