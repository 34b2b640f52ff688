#include "compiler/ir/hash.hpp"

#include <fmt/core.h>
#include <xxhash.h>

namespace bip {

Hash hash_of(std::string_view bytes) {
    const XXH128_hash_t hash = XXH3_128bits(bytes.data(), bytes.size());
    return {hash.low64, hash.high64};
}

std::string hexadecimal(Hash hash) {
    return fmt::format("{:016x}{:016x}", hash.high, hash.low);
}

} // namespace bip
