// Content hashes (XXH3, 128 bits): equal hashes are taken to mean equal contents.
#pragma once

#include <cstdint>
#include <functional>
#include <string>

namespace bip {

struct Hash {
    std::uint64_t low = 0;
    std::uint64_t high = 0;

    friend auto operator<=>(const Hash&, const Hash&) = default;
};

Hash hash_of(std::string_view bytes);
std::string hexadecimal(Hash hash);

} // namespace bip

template <>
struct std::hash<bip::Hash> {
    std::size_t operator()(const bip::Hash& hash) const noexcept { return hash.low; }
};
