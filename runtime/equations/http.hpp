// The only code that opens connections, and the rule for where it may.
#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>

namespace bip {

// Why this URL may not be used, or nothing if it may. No name is looked up.
std::optional<std::string> refusal_of(const std::string& url, std::span<const std::string> allowed_hosts);

struct HttpReply {
    long status = 0;
    std::string body;
};

// It keeps its connection open, and takes one request at a time. It uses no proxy, follows no redirect, and
// waits for a reply without limit. A refused URL or a broken connection raises a Fault.
class HttpClient {
public:
    HttpClient(std::string url, std::span<const std::string> allowed_hosts);

    // A POST of JSON, or with no body a GET. The path, such as "/Info", follows the URL's own.
    HttpReply request(std::string_view path, const std::optional<std::string>& body);

private:
    std::string url_;
    std::shared_ptr<void> handle_;
};

} // namespace bip
