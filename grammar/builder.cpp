#include "grammar/builder.hpp"

#include "grammar/parse.hpp"

#include <algorithm>
#include <charconv>
#include <utility>

namespace bip::grammar {
namespace {

using syntax::Expression;
using syntax::Form;

bool fits_a_double(std::string_view digits) {
    double value = 0;
    return std::from_chars(digits.begin(), digits.end(), value).ec == std::errc();
}

// A backslash is itself, so that Windows paths survive. Only before a quote do they escape: \\ is one, \" a
// quote.
std::string contents_of(std::string_view literal) {
    std::string contents;
    std::size_t backslashes = 0;
    for (const char character : literal.substr(1)) {
        if (character == '"')
            contents.resize(contents.size() - (backslashes + 1) / 2);
        backslashes = character == '\\' ? backslashes + 1 : 0;
        contents += character;
    }
    contents.pop_back();
    return contents;
}

} // namespace

Builder::Builder(const Sources& sources, std::uint32_t source)
    : text_(sources[source].text), last_token_{source, 0, 0} {}

Span Builder::span_of(std::string_view token) const {
    const auto begin = static_cast<std::uint32_t>(token.data() - text_.data());
    return {last_token_.source, begin, begin + static_cast<std::uint32_t>(token.size())};
}

std::string_view Builder::last_text() const {
    return text_.substr(last_token_.begin, last_token_.end - last_token_.begin);
}

void Builder::start(Form form) {
    if (std::cmp_greater(open_.size(), deepest_expression))
        fail(Problem::too_deep, last_token_);
    if (form == Form::number && !fits_a_double(last_text()))
        fail(Problem::number_out_of_range, last_token_);
    Expression node{.form = form, .span = last_token_};
    if (form == Form::string)
        node.text = contents_of(last_text());
    else if (form == Form::number || form == Form::name || form == Form::unary || form == Form::binary)
        node.text = last_text();
    open_.push_back({std::move(node)});
}

void Builder::extend(Form form) {
    const int depth = open_.back().last_child_depth;
    Expression first = take();
    start(form);
    OpenNode& parent = open_.back();
    parent.node.span.begin = first.span.begin;
    parent.node.children.push_back(std::move(first));
    parent.deepest_child = depth;
}

void Builder::finish() {
    OpenNode child = std::move(open_.back());
    open_.pop_back();
    const int depth = child.deepest_child + 1;
    if (depth > deepest_expression)
        fail(Problem::too_deep, last_token_);
    child.node.span.end = last_token_.end;
    OpenNode& parent = open_.back();
    parent.node.children.push_back(std::move(child.node));
    parent.deepest_child = std::max(parent.deepest_child, depth);
    parent.last_child_depth = depth;
}

void Builder::add_name() {
    open_.back().node.names.push_back(name_of(last_text()));
}

void Builder::end_argument() {
    Expression& call = open_.back().node;
    if (call.names.size() + 1 == call.children.size())
        return;
    const Span argument = call.children.back().span;
    if (!call.names.empty() && !call.names.back().text.empty())
        fail(Problem::positional_after_named, argument);
    call.names.push_back({"", {argument.source, argument.begin, argument.begin}});
}

Expression Builder::take() {
    std::vector<Expression>& finished = open_.back().node.children;
    Expression last = std::move(finished.back());
    finished.pop_back();
    return last;
}

void Builder::fail(Problem problem, Span found) {
    fault = {problem, found, last_token_, in_brackets() ? std::optional(brackets_.back()) : std::nullopt};
    throw Abandoned();
}

} // namespace bip::grammar
