// A law with a density, moved along the line.
#include "runtime/laws/standard.hpp"
#include "runtime/laws/vector_law.hpp"

namespace bip {
namespace {

class Shifted final : public LogTailLaw {
public:
    Shifted(LawRef law, double offset) : law_(std::move(law)), offset_(offset) {}

    double draw(Random& random) const override { return offset_ + law_->draw(random); }
    double log_density(double value) const override { return law_->log_density(value - offset_); }
    double slope(double value) const override { return law_->slope(value - offset_); }
    double log_cdf(double value) const override { return law_->log_cdf(value - offset_); }
    double log_survival(double value) const override { return law_->log_survival(value - offset_); }
    Support support() const override {
        return {law_->support().lower + offset_, law_->support().upper + offset_};
    }
    double from_normal(double noise) const override { return offset_ + law_->from_normal(noise); }

private:
    LawRef law_;
    double offset_;
};

} // namespace

LawRef shifted_law(LawRef law, double offset) {
    return std::make_shared<Shifted>(std::move(law), offset);
}

} // namespace bip
