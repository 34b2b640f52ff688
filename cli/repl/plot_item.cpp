#include "cli/repl/plot_item.hpp"

#include <cmath>
#include <numeric>

namespace bip::repl {

void Item::select(std::span<const std::size_t> picks, Places picked_places) {
    const Matrix all = draws ? *draws : Matrix(MatrixView::of(values, 1, values.size()));
    Matrix picked(all.rows, picks.size());
    for (std::size_t row = 0; row < all.rows; ++row)
        std::ranges::transform(picks, picked.row(row).begin(),
                               [&](std::size_t entry) { return all(row, entry); });
    if (draws)
        draws = std::move(picked);
    else
        values.assign_range(picked.values);
    places = std::move(picked_places);
}

void Item::put_against(const Places& unsorted) {
    std::vector<std::size_t> order(unsorted.x.size());
    std::ranges::iota(order, 0UZ);
    std::erase_if(order, [&](std::size_t entry) { return !std::isfinite(unsorted.x[entry]); });
    std::ranges::stable_sort(order, {}, [&](std::size_t entry) { return unsorted.x[entry]; });
    Places sorted{.kind = unsorted.kind, .label = unsorted.label};
    for (const std::size_t entry : order)
        sorted.x.push_back(unsorted.x[entry]);
    select(order, std::move(sorted));
}

Curve Item::means() const {
    Curve curve{places, std::vector<double>(size())};
    for (std::size_t row = 0; row < draws->rows; ++row)
        add_scaled(curve.values, 1 / static_cast<double>(draws->rows), draws->row(row));
    return curve;
}

} // namespace bip::repl
