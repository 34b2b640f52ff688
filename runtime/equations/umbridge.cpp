#include "runtime/equations/umbridge.hpp"

#include "compiler/fault.hpp"
#include "compiler/limits.hpp"
#include "runtime/equations/http.hpp"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <charconv>
#include <cmath>
#include <map>
#include <mutex>
#include <numeric>

namespace bip {
namespace {

using Json = nlohmann::json;

// Servers write `nan`, `-inf` or `Infinity`, which JSON lacks. Each such word becomes `null`.
std::string with_nulls(std::string_view text) {
    std::string json;
    while (!text.empty()) {
        std::size_t length = 1;
        double number = 0;
        bool is_finite = true;
        if (text.front() == '"') {
            while (length < text.size() && text[length] != '"')
                length += text[length] == '\\' ? 2 : 1;
            ++length;
        } else if (const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
                   end != text.begin()) {
            length = static_cast<std::size_t>(end - text.begin());
            const bool overflows = error != std::errc() && !text.substr(0, length).contains("e-");
            is_finite = std::isfinite(number) && !overflows;
        }
        json += is_finite ? text.substr(0, length) : "null";
        text.remove_prefix(std::min(length, text.size()));
    }
    return json;
}

// What is nested very deeply is left out, since printing it would recurse as far.
Json parsed_reply(const std::string& text) {
    constexpr int deepest = 64;
    return Json::parse(text, [](int depth, Json::parse_event_t, Json&) { return depth < deepest; }, false);
}

// Of a server's text: its start, with nothing that could drive a terminal.
std::string excerpt(std::string_view text) {
    constexpr std::size_t longest = 300;
    std::string shown(text.substr(0, longest));
    std::ranges::replace_if(shown, [](unsigned char byte) { return byte < ' ' || byte > '~'; }, ' ');
    return text.size() > longest ? shown + "…" : shown;
}

// A server takes one request at a time, so all the models at one URL share a queue.
std::mutex& queue_for(const std::string& url) {
    static std::mutex mutex;
    static std::map<std::string, std::mutex> queues;
    const std::scoped_lock lock(mutex);
    return queues[url];
}

class UmBridgeModel final : public ExternalMap {
public:
    UmBridgeModel(const std::string& url, const std::string& name, Json config,
                  std::span<const std::string> allowed_hosts)
        : url_(url), request_{{"name", name}, {"config", std::move(config)}}, queue_(&queue_for(url)),
          client_(url, allowed_hosts) {
        const Json info = ask("/Info", std::nullopt);
        if (const Json& version = member(info, "protocolVersion"); version != 1.0)
            refuse(fmt::format("speaks version {} of UM-Bridge, not 1.0", excerpt(version.dump())));
        if (const Json& models = member(info, "models"); !std::ranges::contains(models, Json(name)))
            refuse(fmt::format("has no model \"{}\"; it has {}", name, excerpt(models.dump())));
        const Json support = member(ask("/ModelInfo", Json{{"name", name}}), "support");
        if (member(support, "Evaluate") != true)
            refuse(fmt::format("cannot evaluate \"{}\"", name));
        has_gradient_ = support.contains("Gradient") && support["Gradient"] == true;
        inputs_ = sizes(member(ask("/InputSizes", request_), "inputSizes"));
        outputs_ = sizes(member(ask("/OutputSizes", request_), "outputSizes"));
    }

    std::size_t input_size() const override { return std::reduce(inputs_.begin(), inputs_.end()); }
    std::size_t output_size() const override { return std::reduce(outputs_.begin(), outputs_.end()); }
    bool has_gradient() const override { return has_gradient_; }

    void evaluate(std::span<const double> input, std::span<double> output) const override {
        const Json reply = ask("/Evaluate", request_at(input));
        const Json& vectors = member(reply, "output");
        if (!vectors.is_array() || vectors.size() != outputs_.size())
            refuse(
                fmt::format("gave {} where {} vectors were due", excerpt(vectors.dump()), outputs_.size()));
        std::ranges::fill(output, 0);
        for (std::size_t k = 0; k < outputs_.size(); ++k)
            add_numbers(vectors[k], part(output, outputs_, k));
    }

    void add_gradient(std::span<const double> input, std::span<const double> weights,
                      std::span<double> gradient) const override {
        Json request = request_at(input);
        for (std::size_t out = 0; out < outputs_.size(); ++out) {
            request["outWrt"] = out;
            request["sens"] = std::vector<double>(std::from_range, part(weights, outputs_, out));
            for (std::size_t in = 0; in < inputs_.size(); ++in) {
                request["inWrt"] = in;
                add_numbers(member(ask("/Gradient", request), "output"), part(gradient, inputs_, in));
            }
        }
    }

private:
    template <typename Number>
    static std::span<Number> part(std::span<Number> all, std::span<const std::size_t> sizes,
                                  std::size_t index) {
        return all.subspan(std::ranges::fold_left(sizes.first(index), 0UZ, std::plus{}), sizes[index]);
    }

    [[noreturn]] void refuse(std::string_view what) const {
        fail(fmt::format("the server at {} {}", url_, what));
    }

    const Json& member(const Json& object, const char* key) const {
        if (!object.contains(key))
            refuse(fmt::format("left `{}` out of its answer {}", key, excerpt(object.dump())));
        return object[key];
    }

    std::vector<std::size_t> sizes(const Json& list) const {
        const auto is_size = [](const Json& size) {
            return size.is_number_unsigned() && size <= limits::entries;
        };
        if (!list.is_array() || !std::ranges::all_of(list, is_size))
            refuse(fmt::format("gave {} where sizes were due", excerpt(list.dump())));
        return list;
    }

    void add_numbers(const Json& list, std::span<double> sums) const {
        const auto is_number = [](const Json& entry) { return entry.is_number() || entry.is_null(); };
        if (!list.is_array() || list.size() != sums.size() || !std::ranges::all_of(list, is_number))
            refuse(fmt::format("gave {} where {} numbers were due", excerpt(list.dump()), sums.size()));
        for (std::size_t i = 0; i < sums.size(); ++i)
            sums[i] += list[i].is_null() ? std::numeric_limits<double>::quiet_NaN() : list[i].get<double>();
    }

    Json request_at(std::span<const double> input) const {
        Json request = request_;
        for (std::size_t k = 0; k < inputs_.size(); ++k)
            request["input"].push_back(std::vector<double>(std::from_range, part(input, inputs_, k)));
        return request;
    }

    Json ask(std::string_view path, const std::optional<Json>& request) const {
        constexpr long status_ok = 200;
        const std::scoped_lock lock(*queue_);
        const HttpReply reply =
            client_.request(path, request.transform([](const Json& json) { return json.dump(); }));
        Json answer = parsed_reply(with_nulls(reply.body));
        if (answer.contains("error") && answer["error"].contains("message"))
            refuse(fmt::format("refused {}: {}", path, excerpt(answer["error"]["message"].dump())));
        if (reply.status / 100 == 3)
            refuse("redirects its requests, which bip does not follow; give the model's own URL");
        if (reply.status != status_ok || !answer.is_object())
            refuse(fmt::format("answered {} with the status {} and the text: {}", path, reply.status,
                               excerpt(reply.body)));
        return answer;
    }

    std::string url_;
    Json request_;
    std::mutex* queue_;
    mutable HttpClient client_;
    bool has_gradient_ = false;
    std::vector<std::size_t> inputs_;
    std::vector<std::size_t> outputs_;
};

} // namespace

ExternalMapRef umbridge_model(const std::string& url, const std::string& name, const std::string& config,
                              std::span<const std::string> allowed_hosts) {
    Json settings = parsed_reply(config);
    if (!settings.is_object())
        fail("`config` must be the text of a JSON object");
    return std::make_shared<UmBridgeModel>(url, name, std::move(settings), allowed_hosts);
}

} // namespace bip
