// A model's text, compiled and checked.
#pragma once

#include "compiler/check/certificate.hpp"
#include "runtime/program/host.hpp"

#include <catch2/catch.hpp>

namespace bip::testing {

struct Checked {
    Request request;
    Certificate certificate;

    explicit Checked(const std::string& text) : request(Request::of_model("model.bip", text)) {
        RuntimeHost host;
        const Compilation compilation = compile(request, host);
        for (const Diagnostic& diagnostic : compilation.diagnostics)
            FAIL(render(diagnostic, request.sources));
        certificate = check(compilation.model, request, host);
    }

    // The text with a fix applied.
    std::string fixed(const Fix& fix) const {
        return std::string(request.sources.front().text)
            .replace(fix.span.begin, fix.span.end - fix.span.begin, fix.replacement);
    }
};

} // namespace bip::testing
