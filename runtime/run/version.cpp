#include "runtime/run/version.hpp"

namespace bip {

std::string version() {
    return BIP_VERSION;
}

} // namespace bip
