// The bytes of a .npy file.
#pragma once

#include <fmt/format.h>

namespace bip::testing {

inline std::string npy(std::string_view type, std::string_view shape, std::string_view bytes,
                       bool fortran = false) {
    const std::string header = fmt::format("{{'descr': {}, 'fortran_order': {}, 'shape': ({}), }}\n", type,
                                           fortran ? "True" : "False", shape);
    return fmt::format("\x93NUMPY\1{}{}{}{}{}", '\0', static_cast<char>(header.size()), '\0', header, bytes);
}

} // namespace bip::testing
