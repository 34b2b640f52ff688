// The manual's page of built-ins, from their records.
#include "compiler/ir/builtin.hpp"

namespace bip {
namespace {

std::string table_cell(std::string_view text) {
    std::string cell;
    for (const char letter : text) {
        if (letter == '|' || letter == '<')
            cell += '\\';
        cell += letter;
    }
    return cell;
}

} // namespace

std::string builtin_reference() {
    std::string page =
        "# Built-ins\n\nArguments are positional, then named. `[name]` may be left out. "
        "[language.md](language.md#what-runs) says which of these can be computed as well as checked.\n";
    std::string_view family;
    for (const Builtin& builtin : all_builtins()) {
        if (builtin.internal)
            continue;
        if (builtin.family != family)
            page += "\n## " + std::string(builtin.family) + "\n\n| built-in | meaning |\n| --- | --- |\n";
        family = builtin.family;
        page += "| `" + signature_of(builtin) + "` | " + table_cell(builtin.manual) + " |\n";
    }
    return page;
}

} // namespace bip
