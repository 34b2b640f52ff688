// Seeded mutation of sample inputs. BIP_FUZZ_SEED and BIP_FUZZ_SCALE choose other, and more, mutants.
#pragma once

#include "runtime/run/file.hpp"

#include <algorithm>
#include <cstdlib>
#include <functional>
#include <random>
#include <string>
#include <vector>

namespace bip::testing {

inline std::size_t setting(const char* name, std::size_t otherwise) {
    const char* text = std::getenv(name); // NOLINT(concurrency-mt-unsafe)
    return text == nullptr ? otherwise : std::stoul(text);
}

// Words are runs of letters, of digits, or single bytes. Most edits put a word in place of one of its kind,
// so that many mutants pass the parser and reach what lies behind it.
class Fuzzer {
public:
    Fuzzer(std::vector<std::string> samples, std::vector<std::string> extra_words)
        : samples_(std::move(samples)), words_(std::move(extra_words)) {}

    // `accepts` must return. Its input is in BIP_FUZZ_INPUT meanwhile, if that names a file.
    // The result is the share of the mutants that were accepted.
    double run(std::size_t count, const std::function<bool(const std::string&)>& accepts) {
        const char* kept = std::getenv("BIP_FUZZ_INPUT"); // NOLINT(concurrency-mt-unsafe)
        count *= setting("BIP_FUZZ_SCALE", 1);
        std::size_t accepted = 0;
        for (std::size_t i = 0; i < count; ++i) {
            std::string text = any(samples_);
            for (std::size_t edits = 1 + below(3); edits > 0 && !text.empty(); --edits)
                edit(text);
            if (kept != nullptr)
                write_text(kept, text);
            if (!accepts(text))
                continue;
            ++accepted;
            if (below(8) == 0 && !text.empty() && text.size() < 4096)
                samples_.push_back(text);
        }
        return static_cast<double>(accepted) / static_cast<double>(count);
    }

    std::size_t below(std::size_t bound) { return engine_() % bound; }

private:
    enum class Kind { letter, digit, other };

    static Kind kind_of(char byte) {
        if (std::isalpha(static_cast<unsigned char>(byte)) != 0 || byte == '_')
            return Kind::letter;
        return (byte >= '0' && byte <= '9') || byte == '.' ? Kind::digit : Kind::other;
    }

    // A word, with the brackets that follow it if `whole`.
    static std::string_view word_at(std::string_view text, std::size_t place, bool whole) {
        const Kind kind = kind_of(text[place]);
        std::size_t end = place + 1;
        while (kind != Kind::other && place > 0 && kind_of(text[place - 1]) == kind)
            --place;
        while (kind != Kind::other && end < text.size() && kind_of(text[end]) == kind)
            ++end;
        for (int depth = 0; whole && end < text.size() && (depth > 0 || text[end] == '('); ++end)
            depth += static_cast<int>(text[end] == '(') - static_cast<int>(text[end] == ')');
        return text.substr(place, end - place);
    }

    const std::string& any(const std::vector<std::string>& texts) { return texts[below(texts.size())]; }

    std::string_view any_word(std::string_view text, Kind kind, bool whole) {
        std::size_t place = below(text.size());
        for (int tries = 0; tries < 50 && kind_of(text[place]) != kind; ++tries)
            place = below(text.size());
        return word_at(text, place, whole);
    }

    void edit(std::string& text) {
        static const std::vector<std::string> numbers{
            "0",   "1",    "2",     "-1",     "0.5",   "1e-300",     "1e-320",
            "inf", "1e12", "1e308", "-1e308", "1e999", "4294967296", "18446744073709551615"};
        const auto swap = [&](Kind kind, bool whole, std::string_view other) {
            const std::string_view word = any_word(text, kind, whole);
            text.replace(static_cast<std::size_t>(word.data() - text.data()), word.size(),
                         std::string(other));
        };
        const std::string& donor = any(samples_);
        const std::size_t place = below(text.size());
        switch (below(12)) {
        case 0:
        case 1:
        case 2:
            swap(Kind::digit, false, any(numbers));
            return;
        case 3:
            swap(Kind::letter, false, any(words_));
            return;
        case 4:
            swap(Kind::letter, true, any_word(donor, Kind::letter, true));
            return;
        case 5:
            swap(Kind::digit, false, any_word(text, Kind::letter, true));
            return;
        case 6:
            swap(Kind::letter, true, any_word(text, Kind::letter, true));
            return;
        case 7:
            swap(Kind::other, false, any_word(donor, Kind::other, false));
            return;
        case 8:
            text[place] = static_cast<char>(below(256));
            return;
        case 9:
            text.erase(place, below(4) == 0 ? text.size() : below(16));
            return;
        case 10:
            text.insert(place, any(words_));
            return;
        default:
            text.insert(place, donor.substr(below(donor.size()), below(80)));
        }
    }

    std::vector<std::string> samples_;
    std::vector<std::string> words_;
    std::mt19937_64 engine_{setting("BIP_FUZZ_SEED", 1)};
};

} // namespace bip::testing
