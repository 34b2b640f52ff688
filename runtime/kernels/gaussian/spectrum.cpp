#include "runtime/kernels/gaussian/spectrum.hpp"

#include "runtime/operators/factor.hpp"

#include <cmath>
#include <ranges>

namespace bip::gaussian {

Spectrum::Spectrum(Structure structure)
    : model(structure.model), weights(std::move(structure.weights.groups.front())),
      leader(structure.scales.groups.front().leader), border(std::move(structure.scales.loose)) {
    Matrix& matrix = structure.matrix;
    for (std::size_t i = 0; i < matrix.rows; ++i)
        for (double& entry : matrix.row(i))
            entry *= weights.pattern[i];
    for (const Group& group : structure.scales.groups | std::views::drop(1))
        border.append_range(group.members);

    diagonalise(matrix, structure.scales.groups.front());
    add_border(matrix);
    data = rotate(std::move(structure.residuals));
}

void Spectrum::diagonalise(const Matrix& matrix, const Group& group) {
    std::vector<double> sizes(group.members.size());
    for (std::size_t i = 0; i < matrix.rows; ++i)
        for (std::size_t k = 0; k < sizes.size(); ++k)
            sizes[k] = std::max(sizes[k], std::abs(matrix(i, group.members[k]) * group.pattern[k]));
    const double rounding = 1e-16 * std::ranges::max(sizes);
    std::vector<double> pattern;
    for (std::size_t k = 0; k < sizes.size(); ++k)
        if (sizes[k] > rounding) {
            seen.push_back(group.members[k]);
            pattern.push_back(group.pattern[k]);
        }

    Matrix columns(matrix.rows, seen.size());
    for (std::size_t i = 0; i < matrix.rows; ++i)
        for (std::size_t k = 0; k < seen.size(); ++k)
            columns(i, k) = matrix(i, seen[k]) * pattern[k];
    Svd svd = thin_svd(columns.view());
    basis = std::move(svd.left);
    values.assign_range(svd.values);
    right = std::move(svd.right);
}

// Gram and Schmidt's method.
void Spectrum::add_border(const Matrix& matrix) {
    std::vector<Buffer> coordinates;
    std::vector<double> column(matrix.rows);
    for (const std::size_t latent : border) {
        for (std::size_t i = 0; i < matrix.rows; ++i)
            column[i] = matrix(i, latent);
        const double length = std::sqrt(dot(column, column));
        coordinates.push_back(project_out(column));
        const double remainder = std::sqrt(dot(column, column));
        if (remainder > 1e-14 * length && basis.rows < basis.columns) {
            coordinates.back().push_back(remainder);
            for (const double entry : column)
                basis.values.push_back(entry / remainder);
            ++basis.rows;
        }
    }
    values.resize(basis.rows);
    coupling = Matrix(basis.rows, border.size());
    for (std::size_t k = 0; k < border.size(); ++k)
        for (std::size_t i = 0; i < coordinates[k].size(); ++i)
            coupling(i, k) = coordinates[k][i];
}

// Leaves the part outside the basis, and returns the coordinates of the rest. If the first pass cancels most
// digits, a second removes what rounding left.
Buffer Spectrum::project_out(std::span<double> vector) const {
    Buffer coordinates(basis.rows);
    for (int pass = 0; pass < 2; ++pass) {
        Buffer part(basis.rows);
        add_product(part, basis.view(), vector);
        add_product(vector, basis.transposed(), part, -1);
        add_scaled(coordinates, 1, part);
        if (dot(vector, vector) > 1e-4 * dot(part, part))
            break;
    }
    return coordinates;
}

RotatedData Spectrum::rotate(std::vector<double> residuals) const {
    for (std::size_t i = 0; i < residuals.size(); ++i)
        residuals[i] *= weights.pattern[i];
    RotatedData result;
    if (basis.rows == basis.columns) {
        result.coordinates.resize(basis.rows);
        add_product(result.coordinates, basis.view(), residuals);
    } else {
        result.coordinates = project_out(residuals);
        result.outside = dot(residuals, residuals);
    }
    return result;
}

} // namespace bip::gaussian
