// Random expressions, for the properties of the parser and the formatter.
#pragma once

#include "grammar/syntax.hpp"

#include <random>

namespace bip::testing {

// Writes a random expression, and builds the tree that its text should give, spans included.
class Writer {
public:
    using Expression = syntax::Expression;
    using Form = syntax::Form;

    explicit Writer(unsigned seed) : random_(seed) {}

    std::string text;

    // 0 function, 1 comparison, 2 sum, 3 product, 4 sign, 5 power, 6 postfix, 7 atom: `loosest` or tighter.
    Expression expression(int loosest, int depth) {
        const int level = depth == 0 ? 7 : loosest + below(8 - loosest);
        Expression node;
        if (level == 0) {
            node = {.form = Form::function, .names = {name()}};
            write("->");
            node.children.push_back(expression(0, depth - 1));
            node.span = {0, node.names[0].span.begin, end()};
        } else if (level == 4) {
            node = leaf(Form::unary, one_of({"-", "+"}));
            node.children.push_back(expression(4, depth - 1));
        } else if (level == 7) {
            node = atom(depth);
        } else {
            node = level == 6 ? postfix(depth - 1) : binary(level, depth - 1);
            node.span.begin = node.children[0].span.begin;
        }
        node.span.end = end();
        return node;
    }

private:
    int below(int bound) { return static_cast<int>(random_() % static_cast<unsigned>(bound)); }
    std::string one_of(const std::vector<std::string>& words) { return words[random_() % words.size()]; }
    std::uint32_t end() const { return static_cast<std::uint32_t>(text.size()); }

    Span write(const std::string& token) {
        text += brackets_ > 0 ? one_of({"", " ", "\n", " # ) \"\r\n"}) : one_of({"", " ", "\t"});
        const std::uint32_t begin = end();
        text += token;
        return {0, begin, end()};
    }

    Expression leaf(Form form, const std::string& token) { return {form, write(token), token}; }

    syntax::Name name() {
        const std::string word = one_of({"x", "σ", "γ_k", "let", "data", "in", "e5"});
        return {word, write(word)};
    }

    Expression binary(int level, int depth) {
        const std::vector<std::vector<std::string>> operators{
            {}, {"<", "<=", ">", ">=", "==", "!="}, {"+", "-"}, {"*", "/", "@"}, {}, {"^"}};
        Expression left = expression(level == 1 || level == 5 ? level + 1 : level, depth);
        Expression node = leaf(Form::binary, one_of(operators.at(static_cast<std::size_t>(level))));
        node.children = {std::move(left), expression(level == 5 ? 4 : level + 1, depth)};
        return node;
    }

    void bracketed(Expression& node, const std::string& open, const std::string& close, int count,
                   int depth) {
        node.span = write(open);
        ++brackets_;
        for (int item = 0; item < count; ++item) {
            if (node.form == Form::call) {
                node.names.push_back(item > 0 ? name() : syntax::Name{});
                write(item > 0 ? "=" : "");
            }
            node.children.push_back(expression(0, depth));
            if (item + 1 < count || (node.form != Form::group && below(3) == 0))
                write(",");
        }
        write(close);
        --brackets_;
    }

    Expression postfix(int depth) {
        Expression node{.children = {expression(6, depth)}};
        const int choice = below(3);
        if (choice == 0 && node.children[0].form != Form::number) {
            node.form = Form::member;
            write(".");
            node.names = {name()};
        } else if (choice == 1) {
            node.form = Form::index;
            bracketed(node, "[", "]", 1 + below(2), depth);
        } else {
            node.form = Form::call;
            bracketed(node, "(", ")", below(4), depth);
        }
        return node;
    }

    Expression atom(int depth) {
        const int choice = below(depth == 0 ? 2 : 4);
        if (choice == 0)
            return leaf(Form::number, one_of({"12", "1e-3", ".5", "2.5E+3"}));
        if (choice == 1)
            return leaf(Form::name, one_of({"u", "θ", "observe"}));
        Expression node{.form = choice == 2 ? Form::group : Form::list};
        if (choice == 2)
            bracketed(node, "(", ")", 1, depth - 1);
        else
            bracketed(node, "[", "]", below(4), depth - 1);
        return node;
    }

    std::minstd_rand random_;
    int brackets_ = 0;
};

} // namespace bip::testing
