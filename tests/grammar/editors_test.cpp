// The editors' highlighting lists no built-ins, and its keywords are the grammar's.
#include "grammar/syntax.hpp"
#include "tests/support/scratch_folder.hpp"

#include <catch2/catch.hpp>
#include <fmt/format.h>

namespace bip::testing {

TEST_CASE("the editors highlight each keyword") {
    std::vector<std::string_view> defining(syntax::keyword_spellings.begin(),
                                           syntax::keyword_spellings.end());
    std::erase(defining, "observe");
    using Catch::Contains;
    CHECK_THAT(text_of_file("grammar/editors/vscode/bip.tmLanguage.json"),
               Contains(fmt::format("({})", fmt::join(defining, "|"))) && Contains("(observe)"));
    CHECK_THAT(text_of_file("grammar/editors/vim/syntax/bip.vim"),
               Contains(fmt::format("({}\\)", fmt::join(defining, "\\|"))) && Contains("*observe\\>"));
}

} // namespace bip::testing
