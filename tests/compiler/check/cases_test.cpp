// Models with their right answers (model-labelled) in `# expect:` lines; `a|b` allows either, and `a..b`
// bounds a rate.
#include "compiler/check/priors/knowledge.hpp"
#include "runtime/data/read.hpp"
#include "tests/compiler/check/checked.hpp"
#include "tests/support/model_text.hpp"

#include <algorithm>
#include <ranges>

namespace bip::testing {
namespace {

std::vector<std::string> split(std::string_view text, std::string_view separator) {
    return text | std::views::split(separator) | std::ranges::to<std::vector<std::string>>();
}

std::string answer(const Certificate& certificate, const std::string& key) {
    if (key == "verdict")
        return std::string(name_of(certificate.verdict()));
    if (key.starts_with("moments.")) {
        const ClaimKind kind = claim_named(key.substr(key.find('.') + 1)).value();
        return std::ranges::find(certificate.moment_conditions, kind, &MomentCondition::kind)->holds ? "yes"
                                                                                                     : "no";
    }
    const std::size_t bracket = std::min(key.find('('), key.size());
    const std::string subject = bracket < key.size() ? key.substr(bracket + 1, key.size() - bracket - 2) : "";
    return std::string(name_of(certificate.status(claim_named(key.substr(0, bracket)).value(), subject)));
}

void check_expectation(const Certificate& certificate, const std::string& expectation) {
    const std::vector<std::string> sides = split(expectation, "=");
    CAPTURE(expectation);
    if (sides[0] != "rate") {
        CHECK_THAT(split(sides[1], "|"), Catch::VectorContains(answer(certificate, sides[0])));
        return;
    }
    const std::vector<std::string> ends = split(sides[1], "..");
    const double rate =
        std::ranges::find(certificate.claims, ClaimKind::converges, &Claim::kind)->rate.value_or(0);
    CHECK(rate >= std::stod(ends[0]));
    CHECK(rate <= std::stod(ends[1]));
}

// The lines above a file's first `expect` belong to each of its models.
void check_folder(const std::filesystem::path& folder) {
    std::size_t models = 0;
    for (const auto& file : std::filesystem::directory_iterator(folder)) {
        const std::vector<std::string> parts = split(read_bytes(file.path()).value(), "# expect: ");
        for (const std::string& part : parts | std::views::drop(1)) {
            INFO(file.path().string() << "\n" << part);
            const Checked checked(parts.front() + "# " + part);
            for (const std::string& expectation : split(part.substr(0, part.find('\n')), " "))
                check_expectation(checked.certificate, expectation);
            for (const Fix& fix : checked.certificate.fixes)
                CHECK(Checked(checked.fixed(fix)).certificate.status(fix.kind, fix.subject) ==
                      Status::proved);
            ++models;
        }
    }
    CHECK(models > 80);
}

} // namespace

TEST_CASE("each case has its expected statuses, and its fixes prove what they promise") {
    check_folder("tests/compiler/check/cases");
}

TEST_CASE("models near the thresholds have their expected statuses") {
    check_folder("tests/compiler/check/families");
}

TEST_CASE("each built-in's record holds the kind of knowledge that its example calls for") {
    using enum Type::Kind;
    for (const Builtin& builtin : all_builtins()) {
        if (builtin.example.empty() || !builtin.type)
            continue;
        CAPTURE(builtin.name);
        const Type type = compiled("", {}, {std::string(builtin.example)}).compilation.answers.front()->type;
        const checking::Knowledge& knowledge = checking::knowledge_of(builtin);
        if (type.law && type.kind == field)
            CHECK(std::holds_alternative<checking::FieldLawFacts>(knowledge));
        else if (type.law)
            CHECK((std::holds_alternative<checking::LawFacts>(knowledge) ||
                   std::holds_alternative<checking::CompositeFacts>(knowledge)));
        else if (type.kind == basis)
            CHECK(std::holds_alternative<checking::BasisFacts>(knowledge));
        else if (type.kind == array || type.kind == field)
            CHECK(std::holds_alternative<checking::Transfer>(knowledge));
    }
}

TEST_CASE("the theory page states every rule that the check cites") {
    const std::string page = read_bytes("docs/theory.md").value();
    for (const checking::Rule* rule : checking::all_rules())
        CHECK_THAT(page, Catch::Contains("### " + std::string(rule->name) + "\n"));
}

} // namespace bip::testing
