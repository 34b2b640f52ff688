// A smooth function of a law and a number, for a family of laws with one shape that varies.
#pragma once

#include "runtime/laws/law.hpp"

#include <array>
#include <functional>
#include <map>
#include <mutex>

namespace bip {

// It is held as polynomials in the shape and a key, on rectangles that are halved until those fit. Each is
// made when it is first needed, by any thread, and is the same whenever that is.
class ShapeTable {
public:
    using Family = std::function<LawRef(double shape)>; // null out of range
    using Function = std::function<double(const StandardLaw&, double key)>;
    enum class ErrorIn { value, key }; // the second is for a function that rises with the key
    enum class Reading { value, key_slope, shape_slope };

    ShapeTable(Family family, Function function, ErrorIn error_in);
    ~ShapeTable();

    // To about 1e-8, or NaN where no polynomial serves. `out` may be `keys`.
    void read(Reading reading, double shape, std::span<const double> keys, std::span<double> out) const;

private:
    struct Patch;
    struct Slot;
    struct Side;

    LawRef law_at(double shape) const;
    void fit(Patch& patch) const;
    const Patch& patch_in(Slot& slot, const std::array<Side, 2>& sides) const;

    Family family_;
    Function function_;
    ErrorIn error_in_;
    mutable std::vector<Slot> roots_; // an octave of shapes by a unit of keys
    mutable std::mutex finding_laws_;
    mutable std::map<double, LawRef> laws_; // at the nodes, since a law may have tables of its own
};

} // namespace bip
