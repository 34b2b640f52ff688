// The syntax of the language, as PEGTL rules that drive a Builder.
// No rule backs out of a token that it has accepted, so parsing takes linear time and nothing is ever undone.
#pragma once

#include "grammar/builder.hpp"
#include "grammar/characters.hpp"

#include <tao/pegtl.hpp>

#include <functional>

namespace bip::grammar::rules {

using namespace tao::pegtl;
using syntax::Form;
using syntax::Keyword;

using Input = memory_input<tracking_mode::lazy, eol::lf_crlf, const char*>;

// Characters and tokens.

template <bool (*belongs)(char32_t)>
struct CharacterThat {
    static bool match(Input& input) {
        const auto character = first_character({input.current(), input.end()});
        if (!character || !belongs(character->code))
            return false;
        input.bump(character->bytes);
        return true;
    }
};

struct Blank : CharacterThat<is_blank> {};
struct LineBreak : one<'\r', '\n'> {};
struct Comment : seq<one<'#'>, star<not_one<'\r', '\n'>>> {};
struct LineGap : seq<star<Blank>, opt<Comment>> {};
struct FreeGap : star<sor<Blank, LineBreak, Comment>> {};

struct NameCharacter : CharacterThat<continues_name> {};
struct Name : seq<CharacterThat<starts_name>, star<NameCharacter>> {};

struct Digits : plus<digit> {};
struct Mantissa : sor<seq<Digits, opt<one<'.'>, star<digit>>>, seq<one<'.'>, Digits>> {};
struct Number : seq<Mantissa, opt<one<'e', 'E'>, opt<one<'+', '-'>>, Digits>> {};

struct OpenString : seq<one<'"'>, star<sor<seq<one<'\\'>, one<'\\', '"'>>, not_one<'"', '\r', '\n'>>>> {};
struct String : seq<OpenString, one<'"'>> {};

struct Arrow : string<'-', '>'> {};
struct Comparator : sor<seq<one<'<', '>'>, opt<one<'='>>>, seq<one<'=', '!'>, one<'='>>> {};
struct Sign : seq<not_at<Arrow>, one<'+', '-'>> {};
struct Equals : seq<one<'='>, not_at<one<'=', '>'>>> {};

struct AnyToken : sor<Name, Number, String, OpenString, Arrow, Comparator, utf8::not_one<'\r', '\n'>> {};

// The text that a rule would match next; empty if it does not match.
template <typename Rule>
std::string_view ahead(std::string_view text) {
    Input input(text.begin(), text.end(), "");
    return parse<Rule>(input) ? std::string_view(text.begin(), input.current()) : text.substr(0, 0);
}

// Rules that talk to the builder.

// Calls `step(builder, input)`, which says whether the rule matches.
template <auto step>
struct Step {
    template <apply_mode, rewind_mode, template <typename...> class, template <typename...> class>
    static bool match(Input& input, Builder& builder) {
        return step(builder, input);
    }
};

template <auto method, auto... arguments>
bool tell(Builder& builder, Input&) {
    std::invoke(method, builder, arguments...);
    return true;
}

template <typename Rule>
bool accept(Builder& builder, Input& input) {
    const std::string_view token = ahead<Rule>({input.current(), input.end()});
    if (token.empty())
        return false;
    builder.accept(token);
    input.bump(token.size());
    return true;
}

template <Problem problem>
bool fail(Builder& builder, Input& input) {
    const std::string_view token = ahead<AnyToken>({input.current(), input.end()});
    const Span last = builder.last_token();
    builder.fail(problem, token.empty() ? Span{last.source, last.end, last.end} : builder.span_of(token));
}

inline bool in_brackets(Builder& builder, Input&) {
    return builder.in_brackets();
}

template <auto method, auto... arguments>
struct Tell : Step<tell<method, arguments...>> {};
template <typename Rule>
struct Accept : Step<accept<Rule>> {};
template <Problem problem>
struct Fail : Step<fail<problem>> {};
template <typename Rule, Problem problem>
struct Expect : sor<Rule, Fail<problem>> {};
template <typename Rule, Problem problem>
struct Forbid : opt<at<Rule>, Fail<problem>> {};

template <Form form>
struct Start : Tell<&Builder::start, form> {};
template <Form form>
struct Extend : Tell<&Builder::extend, form> {};
struct Finish : Tell<&Builder::finish> {};
struct AddName : Tell<&Builder::add_name> {};

// A line break is a mere gap inside brackets, and after a token that needs something to follow it.
struct Gap : if_then_else<Step<in_brackets>, FreeGap, LineGap> {};
template <typename Rule>
struct Token : seq<Accept<Rule>, Gap> {};
template <typename Rule>
struct Joiner : seq<Accept<Rule>, FreeGap> {};

template <char bracket>
struct Open : seq<Joiner<one<bracket>>, Tell<&Builder::open_bracket>> {};
template <char bracket, Problem problem>
struct Close : seq<Expect<Accept<one<bracket>>, problem>, Tell<&Builder::close_bracket>, Gap> {};
// Up to and with the closing bracket. The last comma is optional.
template <typename Item, char closer, Problem problem>
struct Items : seq<star<not_at<one<closer>>, Item, sor<Joiner<one<','>>, at<one<closer>>, Fail<problem>>>,
                   Close<closer, problem>> {};

// Expressions, tightest first.

struct Expression;
struct Signed;

template <typename Rule, Form form>
struct Leaf : seq<Token<Rule>, Start<form>, Finish> {};
struct Group : seq<Open<'('>, Start<Form::group>, Expression, Close<')', Problem::end_of_group>, Finish> {};
struct List : seq<Open<'['>, Start<Form::list>, Items<Expression, ']', Problem::end_of_entries>, Finish> {};
struct Primary : sor<Leaf<Number, Form::number>, Leaf<Name, Form::name>, Leaf<String, Form::string>, Group,
                     List, seq<at<OpenString>, Fail<Problem::open_string>>, Fail<Problem::expression>> {};

struct ArgumentName : seq<at<Name, FreeGap, Equals>, Token<Name>, AddName, Joiner<Equals>> {};
struct Argument : seq<opt<ArgumentName>, Expression, Tell<&Builder::end_argument>> {};
struct Call : seq<Open<'('>, Extend<Form::call>, Items<Argument, ')', Problem::end_of_arguments>, Finish> {};

struct WholeAxis : seq<Joiner<one<':'>>, Start<Form::range>, Finish> {};
struct Axis
    : sor<WholeAxis, seq<Expression, opt<Joiner<one<':'>>, Extend<Form::range>, Expression, Finish>>> {};
struct Index : seq<Open<'['>, Extend<Form::index>, Forbid<one<']'>, Problem::expression>,
                   Items<Axis, ']', Problem::end_of_entries>, Finish> {};

struct Member
    : seq<Token<one<'.'>>, Extend<Form::member>, Expect<Token<Name>, Problem::member>, AddName, Finish> {};
struct Postfix : seq<Primary, star<sor<Call, Index, Member>>> {};

template <typename Operator, typename Operand>
struct Operation : seq<Joiner<Operator>, Extend<Form::binary>, Operand, Finish> {};
struct Power : seq<Postfix, opt<Operation<one<'^'>, Signed>>> {};
struct Signed : sor<seq<Joiner<Sign>, Start<Form::unary>, Signed, Finish>, Power> {};
struct Product : seq<Signed, star<Operation<one<'*', '/', '@'>, Signed>>> {};
struct Sum : seq<Product, star<Operation<Sign, Product>>> {};
struct Comparison
    : seq<Sum, opt<Operation<Comparator, Sum>, Forbid<Comparator, Problem::chained_comparison>>> {};

struct NamesInBrackets
    : seq<one<'('>, FreeGap, list_tail<seq<Name, FreeGap>, seq<one<','>, FreeGap>>, one<')'>> {};
struct Parameters : sor<seq<Token<Name>, Start<Form::function>, AddName>,
                        seq<Open<'('>, Start<Form::function>,
                            Items<seq<Token<Name>, AddName>, ')', Problem::end_of_arguments>>> {};
struct Function
    : seq<at<sor<Name, NamesInBrackets>, Gap, Arrow>, Parameters, Joiner<Arrow>, Expression, Finish> {};
struct Expression : sor<Function, Comparison> {};

// Statements.

template <Keyword... keywords>
bool accept_keyword(Builder& builder, Input& input) {
    const auto keyword = syntax::keyword_spelt(ahead<Name>({input.current(), input.end()}));
    if (((keyword != keywords) && ...))
        return false;
    builder.statement.keyword = *keyword;
    return accept<Name>(builder, input);
}

template <Keyword... keywords>
struct Head : seq<Step<accept_keyword<keywords...>>, Gap> {};
template <auto part>
struct Part : seq<Expression, Tell<&Builder::take_as<part>>> {};

struct Defined : seq<Expect<Token<Name>, Problem::name>, Tell<&Builder::name_statement>> {};
struct Tilde : seq<Joiner<one<'~'>>, Tell<&Builder::mark_distributed>> {};
struct Space : seq<Token<seq<string<'i', 'n'>, not_at<NameCharacter>>>, Part<&syntax::Statement::space>> {};
struct Value : Part<&syntax::Statement::value> {};

struct Binding : seq<Defined, Expect<Joiner<Equals>, Problem::equals>> {};
struct Definition : seq<Head<Keyword::domain, Keyword::basis, Keyword::data, Keyword::let, Keyword::forward,
                             Keyword::report>,
                        Binding> {};
struct Prior : seq<Head<Keyword::prior>, Defined, opt<Space>, Expect<Tilde, Problem::tilde>> {};
struct Noise : seq<Head<Keyword::noise>, Defined, Expect<Tilde, Problem::tilde>> {};
struct Observe : seq<Head<Keyword::observe>, Part<&syntax::Statement::observed>,
                     Expect<sor<Joiner<Equals>, Tilde>, Problem::equals_or_tilde>> {};

struct Statement : seq<Expect<sor<Definition, Prior, Noise, Observe>, Problem::statement>, Value,
                       Expect<sor<LineBreak, eof>, Problem::end_of_statement>> {};

struct LoneExpression : seq<Value, FreeGap, Expect<eof, Problem::end_of_expression>> {};
struct Assignment : seq<Binding, LoneExpression> {};

} // namespace bip::grammar::rules
