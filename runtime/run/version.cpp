#include "runtime/run/version.hpp"

#include <Eigen/src/Core/util/Macros.h>
#include <boost/version.hpp>
#include <fmt/core.h>
#include <netcdf_meta.h>

namespace bip {

std::string version() {
    return BIP_VERSION;
}

std::string built_with() {
#ifdef __AVX512F__
    constexpr std::string_view vectors = "AVX-512";
#elifdef __AVX2__
    constexpr std::string_view vectors = "AVX2";
#else
    constexpr std::string_view vectors = "128-bit vectors";
#endif
    return fmt::format("built with GCC {} for {}, using {}\n"
                       "Eigen {}.{}.{}, Boost {}.{}, fmt {}.{}, netCDF {}, {}",
                       __VERSION__, BIP_PROCESSOR, vectors, EIGEN_WORLD_VERSION, EIGEN_MAJOR_VERSION,
                       EIGEN_MINOR_VERSION, BOOST_VERSION / 100'000, BOOST_VERSION / 100 % 1000,
                       FMT_VERSION / 10'000, FMT_VERSION / 100 % 100, NC_VERSION, BIP_FFT);
}

} // namespace bip
