// A real number or ±∞, known exactly where that is possible and enclosed between two doubles otherwise.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace bip::checking {

// The exact numbers are the fractions times powers of log 2 and π, so that 4^-j and 2^(-2j) agree.
// Each comparison means "certainly": `a < b` and `a >= b` may both be false.
class Real {
public:
    Real() = default;
    Real(int whole); // NOLINT(misc-explicit-constructor): formulas mix whole numbers and reals

    static Real fraction(std::int64_t numerator, std::int64_t denominator);
    static Real decimal(std::string_view digits); // or "pi" or "inf"
    // A double of at most 12 digits stands for that decimal. A longer one was rounded, and is enclosed.
    static Real of(double value);
    static Real between(double low, double high);
    static Real infinity();
    static Real log_two();
    static Real pi();

    double low() const { return low_; }
    double high() const { return high_; }
    double nearest() const;
    bool exact() const { return denominator_ != 0; }
    bool finite() const;
    std::optional<std::int64_t> whole() const;
    std::string text() const;

    Real operator-() const;
    friend Real operator+(const Real& a, const Real& b);
    friend Real operator*(const Real& a, const Real& b); // 0 · ∞ = 0
    friend Real reciprocal(const Real& a);               // 1 / 0 = ∞
    friend Real log(const Real& a);
    friend Real exp(const Real& a);
    friend Real pow(const Real& base, const Real& exponent); // base ≥ 0, or a whole exponent
    friend bool operator==(const Real& a, const Real& b);
    friend bool operator<(const Real& a, const Real& b);

private:
    struct Wide;
    static std::optional<Real> reduced(Wide value, int logs, int pis);
    bool rational() const { return exact() && logs_ == 0 && pis_ == 0; }
    bool same_unit(const Real& other) const;

    double low_ = 0;
    double high_ = 0;
    std::int64_t numerator_ = 0;
    std::int64_t denominator_ = 1; // 0 if inexact
    int logs_ = 0;
    int pis_ = 0;
};

Real operator-(const Real& a, const Real& b);
Real operator/(const Real& a, const Real& b);
bool operator>(const Real& a, const Real& b);
bool operator<=(const Real& a, const Real& b);
bool operator>=(const Real& a, const Real& b);
Real min(const Real& a, const Real& b);
Real max(const Real& a, const Real& b);
Real abs(const Real& a);

// Of a non-decreasing function of the C library, which is taken to be right to a few units in the last place.
Real increasing(double (*function)(double), const Real& a);

inline const Real infinity = Real::infinity();
inline const Real half = Real::fraction(1, 2);
// What is given up of an exponent to absorb a logarithm.
inline const Real sliver = Real::fraction(1, 1000);

} // namespace bip::checking
