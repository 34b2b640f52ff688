// An open document, and the protocol's questions about it.
#pragma once

#include "cli/lsp/analysis.hpp"
#include "cli/lsp/text.hpp"

#include <nlohmann/json_fwd.hpp>

namespace bip::lsp {

using Json = nlohmann::json;

// A request that gets an error for an answer.
struct Refusal : std::runtime_error {
    enum Code {
        parse = -32700,
        request = -32600,
        method = -32601,
        parameters = -32602,
        internal = -32603,
        not_initialised = -32002,
        failed = -32803
    };

    Refusal(Code why, const std::string& message) : std::runtime_error(message), code(why) {}

    Code code;
};

struct Document {
    std::string uri;
    std::filesystem::path path; // data files are sought beside it
    Encoding encoding = Encoding::utf16;
    Text text;
    std::optional<std::int64_t> version;
    std::unique_ptr<Analysis> compiled; // null until something is asked of this version
    bool published = false;

    Analysis& analysis();
    // After a change to the text, or to a file that it may read.
    void outdate();
    void apply(const Json& change);
};

Json diagnostics_of(Document& document);

// The result of a request about a document. Malformed parameters raise the JSON library's exceptions.
using Answerer = Json (*)(Document& document, const Json& parameters);

// Null if the method is not one of those.
Answerer answerer_of(std::string_view method);
Json capabilities();

} // namespace bip::lsp
