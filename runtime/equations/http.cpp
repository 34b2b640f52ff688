#include "runtime/equations/http.hpp"

#include "compiler/fault.hpp"

#include <arpa/inet.h>
#include <curl/curl.h>
#include <fmt/core.h>

#include <algorithm>

namespace bip {
namespace {

constexpr std::size_t longest_reply = std::size_t{1} << 30U;

// libcurl's own reading, so that the host that is judged is the one that it would connect to.
class Url {
public:
    explicit Url(const std::string& text) {
        if (text.contains('\0') || curl_url_set(parts_.get(), CURLUPART_URL, text.c_str(), 0) != CURLUE_OK)
            parts_.reset();
    }

    // Empty if there is none.
    std::string part(CURLUPart which) const {
        char* text = nullptr;
        if (!parts_ || curl_url_get(parts_.get(), which, &text, 0) != CURLUE_OK)
            return {};
        return std::unique_ptr<char, decltype(&curl_free)>(text, curl_free).get();
    }

private:
    std::unique_ptr<CURLU, decltype(&curl_url_cleanup)> parts_{curl_url(), curl_url_cleanup};
};

std::string plain_host(std::string host) {
    if (host.starts_with('[') && host.ends_with(']'))
        host = host.substr(1, host.size() - 2);
    std::ranges::transform(host, host.begin(), [](unsigned char letter) { return std::tolower(letter); });
    return host;
}

// libcurl takes `localhost` for loopback without asking a resolver.
bool is_loopback(const std::string& host) {
    in_addr four{};
    in6_addr six{};
    return host == "localhost" ||
           (inet_pton(AF_INET, host.c_str(), &four) == 1 && ntohl(four.s_addr) >> 24U == IN_LOOPBACKNET) ||
           (inet_pton(AF_INET6, host.c_str(), &six) == 1 && IN6_IS_ADDR_LOOPBACK(&six));
}

std::size_t append_to(char* bytes, std::size_t, std::size_t count, void* body) {
    std::string& text = *static_cast<std::string*>(body);
    return text.size() > longest_reply ? 0 : (text.append(bytes, count), count);
}

} // namespace

std::optional<std::string> refusal_of(const std::string& url, std::span<const std::string> allowed_hosts) {
    const Url parsed(url);
    const std::string scheme = parsed.part(CURLUPART_SCHEME);
    const std::string host = plain_host(parsed.part(CURLUPART_HOST));
    if ((scheme != "http" && scheme != "https") || host.empty() || url.contains('?') || url.contains('#'))
        return "the URL must be like \"http://localhost:4242\": http or https, a host, and no query";
    if (is_loopback(host) || std::ranges::contains(allowed_hosts, host, plain_host))
        return std::nullopt;
    return fmt::format("{0} is not this machine; to send it the model's inputs, give --allow-host {0}", host);
}

HttpClient::HttpClient(std::string url, std::span<const std::string> allowed_hosts) : url_(std::move(url)) {
    if (const std::optional<std::string> refusal = refusal_of(url_, allowed_hosts))
        fail(*refusal);
    url_.erase(url_.find_last_not_of('/') + 1);
    handle_.reset(curl_easy_init(), curl_easy_cleanup);
    if (!handle_)
        fail("libcurl could not be started");
}

HttpReply HttpClient::request(std::string_view path, const std::optional<std::string>& body) {
    const std::string url = url_ + std::string(path);
    // Without an empty `Expect`, libcurl waits a second before it sends a long body.
    const std::unique_ptr<curl_slist, decltype(&curl_slist_free_all)> headers(
        curl_slist_append(curl_slist_append(nullptr, "Content-Type: application/json"), "Expect:"),
        curl_slist_free_all);
    HttpReply reply;
    std::array<char, CURL_ERROR_SIZE> cause{};
    CURL* handle = handle_.get();
    curl_easy_reset(handle);
    curl_easy_setopt(handle, CURLOPT_URL, url.c_str());
    curl_easy_setopt(handle, CURLOPT_PROXY, "");
    curl_easy_setopt(handle, CURLOPT_FOLLOWLOCATION, 0L);
    curl_easy_setopt(handle, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(handle, CURLOPT_CONNECTTIMEOUT, 30L);
    curl_easy_setopt(handle, CURLOPT_TCP_KEEPALIVE, 1L);
    curl_easy_setopt(handle, CURLOPT_ERRORBUFFER, cause.data());
    curl_easy_setopt(handle, CURLOPT_WRITEFUNCTION, append_to);
    curl_easy_setopt(handle, CURLOPT_WRITEDATA, &reply.body);
    if (body) {
        curl_easy_setopt(handle, CURLOPT_HTTPHEADER, headers.get());
        curl_easy_setopt(handle, CURLOPT_POSTFIELDS, body->c_str());
    }
    const CURLcode code = curl_easy_perform(handle);
    curl_easy_getinfo(handle, CURLINFO_RESPONSE_CODE, &reply.status);
    curl_easy_reset(handle);
    if (code != CURLE_OK)
        fail(fmt::format("no answer from {}: {}", url,
                         cause[0] != 0 ? cause.data() : curl_easy_strerror(code)),
             "see that the external model's server is running");
    return reply;
}

} // namespace bip
