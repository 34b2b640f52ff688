#include "runtime/operators/fft.hpp"

#ifdef BIP_KISSFFT
#include <kissfft.hh>
#else
#include <fftw3.h>

#include <mutex>
#endif

#include <array>

namespace bip {

#ifdef BIP_KISSFFT

struct RealFft::Plans {
    std::array<kissfft<double>, 2> forward; // down the columns, and along the rows
    std::array<kissfft<double>, 2> backward;

    Plans(std::size_t rows, std::size_t columns)
        : forward{{{rows, false}, {columns, false}}}, backward{{{rows, true}, {columns, true}}} {}
};

namespace {

// A plan has scratch space of its own, so each call works on a copy. Each pass also transposes.
void transform(std::array<kissfft<double>, 2> plans, Spectrum& values, std::size_t rows) {
    const std::size_t columns = values.size() / rows;
    Spectrum turned(values.size());
    for (std::size_t j = 0; j < columns && rows > 1; ++j)
        plans[0].transform(&values[j], &turned[j * rows], 0, 1, columns);
    if (rows == 1)
        turned = values;
    for (std::size_t i = 0; i < rows && columns > 1; ++i)
        plans[1].transform(&turned[i], &values[i * columns], 0, 1, rows);
    if (columns == 1)
        values = turned;
}

} // namespace

void RealFft::forward(const Buffer& values, Spectrum& spectrum) const {
    const std::size_t half = columns_ / 2 + 1;
    Spectrum all(values.data(), values.data() + size());
    transform(plans_->forward, all, rows_);
    for (std::size_t k = 0; k < frequencies(); ++k)
        spectrum[k] = all[k / half * columns_ + k % half];
}

void RealFft::backward(Spectrum& spectrum, Buffer& values) const {
    const std::size_t half = columns_ / 2 + 1;
    Spectrum all;
    for (std::size_t i = 0; i < rows_; ++i)
        for (std::size_t k = 0; k < columns_; ++k)
            all.push_back(k < half ? spectrum[i * half + k]
                                   : std::conj(spectrum[(rows_ - i) % rows_ * half + columns_ - k]));
    transform(plans_->backward, all, rows_);
    std::ranges::transform(all, values.begin(), [](std::complex<double> value) { return value.real(); });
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
    Plans(std::size_t rows, std::size_t columns) {
        Buffer values(rows * columns);
        Spectrum spectrum(rows * (columns / 2 + 1));
        const std::array sizes{static_cast<int>(rows), static_cast<int>(columns)};
        const int rank = rows == 1 ? 1 : 2;
        const int* first = &sizes[rows == 1 ? 1 : 0];
        const std::scoped_lock lock(planner);
        forward = fftw_plan_dft_r2c(rank, first, values.data(), entries(spectrum), FFTW_ESTIMATE);
        backward = fftw_plan_dft_c2r(rank, first, entries(spectrum), values.data(), FFTW_ESTIMATE);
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

RealFft::RealFft(std::size_t rows, std::size_t columns)
    : rows_(rows), columns_(columns), plans_(std::make_shared<const Plans>(rows, columns)) {}

} // namespace bip
