// JSON-RPC, the protocol's life cycle, and the open documents.
#include "cli/lsp/server.hpp"

#include "cli/lsp/document.hpp"
#include "cli/lsp/inbox.hpp"
#include "runtime/run/version.hpp"

#include <fmt/core.h>
#include <nlohmann/json.hpp>
#include <unistd.h>

#include <utility>

namespace bip::lsp {
namespace {

// A reference, since copying JSON recurses as deep as the client has nested it.
const Json& member(const Json& object, const char* name) {
    static const Json missing;
    return object.contains(name) ? object.at(name) : missing;
}

std::string uri_in(const Json& parameters) {
    return parameters.at("textDocument").at("uri").get<std::string>();
}

class Server {
public:
    enum class Stage { new_born, running, shut_down };

    explicit Server(std::FILE* output) : output_(output) {}

    Stage stage = Stage::new_born;
    bool exited = false;

    void receive(const std::string& body) {
        const Json message = Json::parse(body, nullptr, false);
        const Json& id = member(message, "id");
        const Json& method = member(message, "method");
        const bool is_request = id.is_number() || id.is_string();
        const auto refuse = [&](Refusal::Code code, const char* why) {
            if (is_request || !method.is_string())
                send({{"id", is_request ? id : Json()},
                      {"error", {{"code", static_cast<int>(code)}, {"message", why}}}});
            else
                notify("window/logMessage", {{"type", 1}, {"message", why}});
        };
        try {
            if (message.is_discarded())
                throw Refusal(Refusal::parse, "this is not JSON in UTF-8");
            if (method.is_string() && is_request)
                send({{"id", id}, {"result", answer(method.get<std::string>(), member(message, "params"))}});
            else if (method.is_string())
                take_note(method.get<std::string>(), member(message, "params"));
            else if (!message.contains("result") && !message.contains("error"))
                throw Refusal(Refusal::request, "a request needs a method");
        } catch (const Refusal& refusal) {
            refuse(refusal.code, refusal.what());
        } catch (const Json::exception& error) {
            refuse(Refusal::parameters, error.what());
        } catch (const std::exception& error) {
            refuse(Refusal::internal, error.what());
        }
    }

    // For one document whose diagnostics are out of date; false if there is none.
    bool publish_one() {
        for (auto& [uri, document] : documents_) {
            if (std::exchange(document.published, true))
                continue;
            Json parameters{{"uri", uri}, {"diagnostics", diagnostics_of(document)}};
            if (document.version)
                parameters["version"] = *document.version;
            notify("textDocument/publishDiagnostics", std::move(parameters));
            return true;
        }
        return false;
    }

private:
    void send(Json message) {
        message["jsonrpc"] = "2.0";
        const std::string body = message.dump(-1, ' ', false, Json::error_handler_t::replace);
        fmt::print(output_, "Content-Length: {}\r\n\r\n{}", body.size(), body);
        std::fflush(output_);
    }

    void notify(const char* method, Json parameters) {
        send({{"method", method}, {"params", std::move(parameters)}});
    }

    Document& document_in(const Json& parameters) {
        const auto found = documents_.find(uri_in(parameters));
        if (found == documents_.end())
            throw Refusal(Refusal::parameters, uri_in(parameters) + " is not open");
        return found->second;
    }

    Json initialise(const Json& parameters) {
        for (const Json& offer :
             member(member(member(parameters, "capabilities"), "general"), "positionEncodings"))
            if (offer == "utf-8")
                encoding_ = Encoding::utf8;
        if (const Json& root = member(parameters, "rootUri"); root.is_string())
            root_ = path_of(root.get<std::string>()).value_or("");
        stage = Stage::running;
        Json abilities = capabilities();
        abilities["positionEncoding"] = encoding_ == Encoding::utf8 ? "utf-8" : "utf-16";
        return {{"capabilities", abilities}, {"serverInfo", {{"name", "bip"}, {"version", version()}}}};
    }

    Json answer(const std::string& method, const Json& parameters) {
        if (stage == Stage::new_born && method != "initialize")
            throw Refusal(Refusal::not_initialised, "`initialize` must come first");
        if (stage == Stage::new_born)
            return initialise(parameters);
        if (stage == Stage::shut_down || method == "initialize")
            throw Refusal(Refusal::request, fmt::format("it is too late for `{}`", method));
        if (method == "shutdown") {
            while (publish_one()) {
            }
            stage = Stage::shut_down;
            return {};
        }
        const Answerer answerer = answerer_of(method);
        if (answerer == nullptr)
            throw Refusal(Refusal::method, fmt::format("there is no method `{}`", method));
        return answerer(document_in(parameters), parameters);
    }

    // A text that was never saved reads its data from the workspace's root.
    void open(const Json& parameters) {
        const std::string uri = uri_in(parameters);
        Text text(parameters.at("textDocument").at("text").get<std::string>(), encoding_);
        documents_.insert_or_assign(
            uri, Document{uri, path_of(uri).value_or(root_ / "untitled.bip"), encoding_, std::move(text)});
        note_version(parameters);
    }

    void note_version(const Json& parameters) {
        if (const Json& version = member(parameters.at("textDocument"), "version");
            version.is_number_integer())
            document_in(parameters).version = version.get<std::int64_t>();
    }

    void take_note(const std::string& method, const Json& parameters) {
        exited = method == "exit";
        if (stage != Stage::running)
            return;
        if (method == "textDocument/didOpen") {
            open(parameters);
        } else if (method == "textDocument/didChange") {
            for (const Json& change : parameters.at("contentChanges"))
                document_in(parameters).apply(change);
            note_version(parameters);
        } else if (method == "textDocument/didClose") {
            documents_.erase(uri_in(parameters));
            notify("textDocument/publishDiagnostics",
                   {{"uri", uri_in(parameters)}, {"diagnostics", Json::array()}});
        } else if (method == "textDocument/didSave" || method == "workspace/didChangeWatchedFiles") {
            for (auto& [uri, document] : documents_)
                document.outdate();
        }
    }

    std::FILE* output_;
    Encoding encoding_ = Encoding::utf16;
    std::filesystem::path root_;
    std::map<std::string, Document> documents_;
};

} // namespace

Exit serve(int input, std::FILE* output) {
    Inbox inbox(input);
    Server server(output);
    while (!server.exited) {
        const std::optional<std::string> body = inbox.next();
        if (!body)
            break;
        server.receive(*body);
        // Checking waits for a pause, so a burst of edits is checked once.
        while (!server.exited && !inbox.has_more() && server.publish_one()) {
        }
    }
    return server.stage == Server::Stage::shut_down ? Exit::done : Exit::fault;
}

Exit serve_standard_streams() {
    const int input = ::dup(STDIN_FILENO);
    std::FILE* const output = ::fdopen(::dup(STDOUT_FILENO), "w");
    if (input < 0 || output == nullptr || std::freopen("/dev/null", "r", stdin) == nullptr ||
        ::dup2(STDERR_FILENO, STDOUT_FILENO) < 0)
        throw std::system_error(errno, std::generic_category(), "cannot take over the standard streams");
    return serve(input, output);
}

} // namespace bip::lsp
