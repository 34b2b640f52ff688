// Lets GCC call glibc's vector versions of these functions from plain loops, without -ffast-math.
// Their results are within 4 units in the last place, and keep NaN and infinity.
#pragma once

#include <cmath>

#if defined(__x86_64__) && defined(__GLIBC__) && !defined(__clang__)
extern "C" {
[[gnu::simd("notinbranch"), gnu::const]] double exp(double) noexcept;
[[gnu::simd("notinbranch"), gnu::const]] double expm1(double) noexcept;
[[gnu::simd("notinbranch"), gnu::const]] double log(double) noexcept;
[[gnu::simd("notinbranch"), gnu::const]] double log1p(double) noexcept;
[[gnu::simd("notinbranch"), gnu::const]] double pow(double, double) noexcept;
[[gnu::simd("notinbranch"), gnu::const]] double sin(double) noexcept;
[[gnu::simd("notinbranch"), gnu::const]] double cos(double) noexcept;
[[gnu::simd("notinbranch"), gnu::const]] double tanh(double) noexcept;
[[gnu::simd("notinbranch"), gnu::const]] double erf(double) noexcept;
[[gnu::simd("notinbranch"), gnu::const]] double erfc(double) noexcept;
[[gnu::simd("notinbranch"), gnu::const]] float expf(float) noexcept;
[[gnu::simd("notinbranch"), gnu::const]] float logf(float) noexcept;
}
#endif
