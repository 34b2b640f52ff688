#include "runtime/operators/fft.hpp"

#ifdef BIP_KISSFFT
#include <kissfft.hh>
#else
#include <fftw3.h>

#include <mutex>
#endif

namespace bip {

#ifdef BIP_KISSFFT

// A plan has scratch space of its own, so each call works on a copy.
struct RealFft::Plans {
    kissfft<double> forward;
    kissfft<double> backward;

    explicit Plans(std::size_t size) : forward(size, false), backward(size, true) {}
};

void RealFft::forward(const Buffer& values, Spectrum& spectrum) const {
    const Spectrum in(values.data(), values.data() + size_);
    Spectrum out(size_);
    auto(plans_->forward).transform(in.data(), out.data());
    std::copy_n(out.begin(), frequencies(), spectrum.begin());
}

void RealFft::backward(Spectrum& spectrum, Buffer& values) const {
    Spectrum in(size_);
    Spectrum out(size_);
    for (std::size_t k = 0; k < size_; ++k)
        in[k] = k < frequencies() ? spectrum[k] : std::conj(spectrum[size_ - k]);
    auto(plans_->backward).transform(in.data(), out.data());
    std::ranges::transform(out, values.begin(), [](std::complex<double> value) { return value.real(); });
}

#else

namespace {

// FFTW's planner is not thread-safe.
std::mutex planner;

fftw_complex* entries(Spectrum& spectrum) {
    return reinterpret_cast<fftw_complex*>(spectrum.data());
}

} // namespace

struct RealFft::Plans {
    fftw_plan forward;
    fftw_plan backward;

    // FFTW_ESTIMATE chooses without timing, so that a seed repeats.
    explicit Plans(std::size_t size) {
        Buffer values(size);
        Spectrum spectrum(size / 2 + 1);
        const std::scoped_lock lock(planner);
        forward =
            fftw_plan_dft_r2c_1d(static_cast<int>(size), values.data(), entries(spectrum), FFTW_ESTIMATE);
        backward =
            fftw_plan_dft_c2r_1d(static_cast<int>(size), entries(spectrum), values.data(), FFTW_ESTIMATE);
    }
    Plans(const Plans&) = delete;
    Plans& operator=(const Plans&) = delete;
    ~Plans() {
        const std::scoped_lock lock(planner);
        fftw_destroy_plan(forward);
        fftw_destroy_plan(backward);
    }
};

void RealFft::forward(const Buffer& values, Spectrum& spectrum) const {
    fftw_execute_dft_r2c(plans_->forward, const_cast<double*>(values.data()), entries(spectrum));
}

void RealFft::backward(Spectrum& spectrum, Buffer& values) const {
    fftw_execute_dft_c2r(plans_->backward, entries(spectrum), values.data());
}

#endif

RealFft::RealFft(std::size_t size) : size_(size), plans_(std::make_shared<const Plans>(size)) {}

} // namespace bip
