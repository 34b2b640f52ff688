// Random trees survive printing and parsing, and damaged text is always handled.
#include "tests/grammar/parsed.hpp"
#include "tests/grammar/writer.hpp"

#include <catch2/catch.hpp>
#include <rapidcheck/catch.h>

namespace bip::testing {
namespace {

using syntax::Expression;

bool same_spans(const Expression& a, const Expression& b) {
    return a.span == b.span && std::ranges::equal(a.children, b.children, same_spans);
}

bool lies_within(Span inner, Span outer) {
    return outer.begin <= inner.begin && inner.begin <= inner.end && inner.end <= outer.end;
}

bool nests_within(const Expression& node, Span outer) {
    return lies_within(node.span, outer) && std::ranges::all_of(node.children, [&](const Expression& child) {
               return nests_within(child, node.span);
           });
}

TEST_CASE("properties of the parser") {
    rc::prop("a printed tree parses back", [] {
        Writer writer(*rc::gen::resize(100, rc::gen::arbitrary<unsigned>()));
        for (int round = 0; round < 20; ++round) {
            writer.text = "let a = ";
            const Expression tree = writer.expression(0, 5);
            const Parsed parsed(writer.text);
            RC_ASSERT(parsed.messages() + parsed.shape() == "let a = " + shape_of(tree) + '\n');
            RC_ASSERT(same_spans(parsed.file.statements[0].value, tree));
        }
    });

    rc::prop("damage keeps spans in range, and spares the next statement", [] {
        Writer writer(*rc::gen::resize(100, rc::gen::arbitrary<unsigned>()));
        const std::vector<std::string> junk{"",  "(", ")", "[",  "]",        "\"", "\\", "\n",   "\r",
                                            "#", ",", "~", "->", "\nprior ", ":",  ".",  "\x1B", "😀"};
        writer.text = "observe y = ";
        writer.expression(0, 4);
        for (int round = 0; round < 20; ++round) {
            writer.text.replace(*rc::gen::resize(100, rc::gen::inRange(0UZ, writer.text.size() + 1)),
                                *rc::gen::element(0UZ, 0UZ, 1UZ), *rc::gen::elementOf(junk));
            const Parsed parsed(writer.text + "\nreport z = 1");
            const Span whole{0, 0, static_cast<std::uint32_t>(parsed.sources[0].text.size())};
            for (const Diagnostic& diagnostic : parsed.diagnostics)
                RC_ASSERT(lies_within(*diagnostic.span, whole));
            for (const syntax::Statement& statement : parsed.file.statements)
                RC_ASSERT(lies_within(statement.span, whole) &&
                          nests_within(statement.value, statement.span));
            RC_ASSERT(!parsed.messages().contains('\x1B'));
            RC_ASSERT(parsed.shape().ends_with("report z = 1\n") || parsed.messages().contains("not UTF-8"));
        }
    });
}

} // namespace
} // namespace bip::testing
