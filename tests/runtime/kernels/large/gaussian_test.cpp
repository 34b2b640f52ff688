// The solvers of large normal models against the dense ones, and the operators that they rest on.
#include "runtime/kernels/gaussian/system.hpp"
#include "runtime/kernels/linear_facts.hpp"
#include "runtime/operators/columns.hpp"
#include "runtime/operators/kronecker.hpp"
#include "runtime/operators/parts.hpp"
#include "runtime/operators/plane_wavelets.hpp"
#include "runtime/operators/runs.hpp"
#include "runtime/operators/stencil.hpp"
#include "runtime/operators/wavelets.hpp"
#include "tests/support/model_text.hpp"
#include "tests/support/sampled.hpp"

#include <catch2/catch.hpp>

#include <numeric>

namespace bip::testing {
namespace {

using namespace gaussian;

Buffer normals(std::size_t count, std::uint64_t seed) {
    Buffer values(count);
    Random(seed).fill_normal(values);
    return values;
}

// Each row has entries in `width` consecutive columns, and some have one twice.
Sparse band(std::size_t rows, std::size_t columns, std::size_t width, bool in_floats = false) {
    Random random(rows);
    Sparse matrix{columns};
    for (std::size_t i = 0; i < rows; ++i) {
        for (std::size_t k = 0; k < width; ++k) {
            const double value = random.normal();
            matrix.add((i + k) % columns, in_floats ? static_cast<float>(value) : value);
        }
        if (i % 7 == 0 && !in_floats)
            matrix.add(i % columns, 0.1);
        matrix.end_row();
    }
    return matrix;
}

// θ is the logarithms of the prior's scale and of the noise's, and an offset. The last latent is an
// intercept.
LargeModel small_model(const OperatorRef& columns, std::size_t hyper_count) {
    const std::size_t rows = columns->rows();
    const std::size_t size = columns->columns() + 1;
    Buffer fixed(size);
    for (std::size_t j = 0; j < size; ++j)
        fixed[j] = 3 / (1 + static_cast<double>(j));
    const OperatorRef map =
        side_by_side(std::array{columns, dense_operator(Matrix(MatrixView::of(Buffer(rows, 1), rows, 1)))});
    const OperatorRef whole = chain({diagonal_operator(fixed), map});
    LinearFixture fixture(written_out(*whole), {std::from_range, normals(rows, 5)}, hyper_count);
    fixture.set = [](std::span<const double> hyper, Setting& setting) {
        if (hyper.empty())
            return;
        std::ranges::fill(std::span(setting.scales).first(setting.scales.size() - 1), std::exp(hyper[0] / 2));
        std::ranges::fill(setting.noise_scales, std::exp(hyper[1] / 2));
        setting.offsets[1] = hyper[2];
    };
    if (hyper_count > 0)
        std::ranges::fill(fixture.model.noise_groups, 1);
    std::vector<std::size_t> each(size);
    std::ranges::iota(each, 0UZ);
    return {.linear = fixture.build(),
            .map = map,
            .fixed_scales = fixed,
            .border = {size - 1},
            .long_unknowns = {{0, size - 1}},
            .sparse = {whole, window(size, size, 0), window(size, size, 0), each}};
}

// In the first two moments of each entry of the state.
void check_against_dense(const Kernel& kernel, const LinearModelRef& linear) {
    const Draws exact = run_chains(*gaussian_kernel(linear).value(), linear->state_size, 4000, 9);
    for (const std::uint64_t seed : {1U, 2U, 3U}) {
        const Draws draws = run_chains(kernel, linear->state_size, 2000, seed);
        const auto score = [](Estimate first, Estimate second) {
            return std::abs(first.value - second.value) / std::hypot(first.error, second.error);
        };
        for (std::size_t entry = 0; entry < linear->state_size; ++entry) {
            CAPTURE(seed, entry);
            const double mean = exact.mean(entry).value;
            CHECK(score(draws.mean(entry), exact.mean(entry)) < 4.5);
            CHECK(score(draws.second_moment(entry, mean), exact.second_moment(entry, mean)) < 4.5);
        }
    }
}

} // namespace

TEST_CASE("orthogonal columns beside an intercept give the dense solver's posterior") {
    const LargeModel model =
        small_model(chain({window(8, 6, 0), wavelet_synthesis(daubechies_mask(2), 8), window(11, 8, -1)}),
                    GENERATE(0UZ, 3UZ));
    const Buffer noise_scales(11, 1);
    std::unique_ptr<Solver> solver = diagonal_solver(model, noise_scales);
    REQUIRE(solver);
    check_against_dense(*marginal_kernel(model.linear, std::move(solver)).value(), model.linear);
    CHECK_FALSE(diagonal_solver(small_model(sparse_operator(band(11, 6, 2)), 0), noise_scales));
}

TEST_CASE("conjugate gradients give the dense solver's posterior, under either preconditioner") {
    const LargeModel model = small_model(sparse_operator(band(11, 14, 3)), GENERATE(0UZ, 3UZ));
    Equations equations(model, Buffer(11, 1));
    if (GENERATE(false, true))
        equations.sparse = {transposed(columns_of(model.sparse.seen, 0)), columns_of(model.sparse.rough, 0)};
    check_against_dense(*iterative_kernel(std::move(equations), 0), model.linear);
}

TEST_CASE("the plan's large solvers agree with sweeps over the cells") {
    const auto [lines, solver] = GENERATE(table<std::string, std::string>({
        {"prior u ~ differences(torus(), normal(0, 0.3), 32^2, level = normal())\nlet seen = cells(u, 32)\n"
         "let y = cells(field(D, (x, y) -> x + y), 32)",
         "a transform"},
        {"prior u ~ differences(D, normal(0, 0.3), 64^2, level = normal())\nlet mask = cells(field(D, (x, y) "
         "-> step(x - 0.125)), 64)\n"
         "let seen = 30 * mask * cells(u, 64)\nlet y = 30 * mask * cells(field(D, (x, y) -> x + y), 64)",
         "sparse Cholesky"},
        {"prior u ~ differences(D, normal(0, 0.3), 64^2)\nlet seen = cells(convolve(u, gaussian(0.01)), 64)\n"
         "let y = cells(field(D, (x, y) -> x + y), 64)",
         "gradients, made"},
    }));
    CAPTURE(lines);
    const std::string model = "domain D = box([0, 1], [0, 1])\n" + lines + R"(
observe y ~ normal(seen, 0.3)
let v = u([[0.01, 0.51], [0.06, 0.51], [0.71, 0.31]])
report r = [v[1], v[2], v[3], (v[1] - v[2])^2, (v[3] - 1)^2]
)";
    const Target target = planned(model).value();
    CHECK_THAT(target.kernel->description(), Catch::Contains(solver));
    const Draws swept = last_report(planned(model, "sites").value(), 200, 9);
    std::vector<Estimate> truth(5);
    for (std::size_t entry = 0; entry < truth.size(); ++entry)
        truth[entry] = swept.mean(entry);
    for (const std::uint64_t seed : {1U, 2U})
        CHECK(worst_score(last_report(target, 64, seed), truth) < 4.5);
}

TEST_CASE("a large model's unknown keeps its data beside another of a far different unit") {
    const std::string other = GENERATE(
        "prior u ~ iid(normal(), 600)\nobserve 0 * y ~ normal(u, 1e-9)",
        "prior u ~ iid(normal(0, 1e-9), 600)\nobserve 0 * y ~ normal(1e9 * concat(u[301:600], u[1:300]), 1)");
    CAPTURE(other);
    const Target target = planned(other + R"(
let y = linspace(2, 2, 600)
prior v ~ iid(normal(), 600)
observe y ~ normal(v, 1)
report r = [mean(v), mean((v - 1)^2)]
)")
                              .value();
    for (const std::uint64_t seed : {1U, 2U})
        CHECK(worst_score(last_report(target, 16, seed), std::vector<Estimate>{{1}, {0.5}}) < 4.5);
}

TEST_CASE("precise data are heard through the faint columns of one large unknown") {
    const Target target = planned(R"(
prior v ~ iid(normal(), 600)
let gains = concat(linspace(1, 1, 300), linspace(1e-8, 1e-8, 300))
observe 2 * gains ~ normal(gains * concat(v[301:600], v[1:300]), 1e-8)
report r = [mean(v[1:300]), mean((v[1:300] - 1)^2)]
)")
                              .value();
    for (const std::uint64_t seed : {1U, 2U})
        CHECK(worst_score(last_report(target, 16, seed), std::vector<Estimate>{{1}, {0.5}}) < 4.5);
}

TEST_CASE("the columns that are read, and merged factors, are those of the operator") {
    const auto stencil = [](bool periodic) {
        return stencil_operator({{{16, 16}, {3, 2}, {-1, 0}, periodic}, normals(6, 1)});
    };
    const OperatorRef separable =
        kronecker(sparse_operator(band(20, 16, 3)), sparse_operator(band(9, 16, 2)));
    const OperatorRef wavelets = plane_wavelet_synthesis(daubechies_mask(3), 16);
    const OperatorRef doubled = diagonal_operator(Buffer(180, 2));
    for (const OperatorRef& map :
         {wavelets, stencil(false), stencil(true), chain({wavelets, stencil(true), separable}),
          chain({separable, doubled, kronecker(running_sum(20), centring(9))}),
          block_diagonal(std::array{adjoint_of(separable), doubled})}) {
        const Matrix expected = written_out(*map);
        CHECK(distance(written_out(*sparse_operator(transposed(columns_of(map, 0)))).values,
                       expected.values) < 1e-11);
        CHECK(distance(written_out(*merged(map)).values, expected.values) < 1e-11);
    }
}

TEST_CASE("a matrix stored in runs has the same products and entries") {
    const Sparse matrix = band(9001, 8000, 17, GENERATE(false, true));
    const OperatorRef runs = run_operator(matrix);
    REQUIRE(runs);
    const auto products = [](const Sparse& sparse, const Buffer& vectors) {
        Buffer out;
        for (std::size_t first = 0; first < vectors.size(); first += sparse.columns)
            for (std::size_t row = 0; row < sparse.rows(); ++row) {
                out.push_back(0);
                for (std::size_t at = sparse.starts[row]; at < sparse.starts[row + 1]; ++at)
                    out.back() += sparse.values[at] * vectors[first + sparse.places[at]];
            }
        return out;
    };
    const Buffer in = normals(2 * matrix.columns, 1);
    Buffer out(2 * matrix.rows());
    runs->apply(in, out);
    CHECK(distance(out, products(matrix, in)) < 1e-12);
    CHECK(distance(out, products(runs->entries().value(), in)) < 1e-12);
    Buffer back(in.size());
    runs->adjoint(out, back);
    CHECK(distance(back, products(transposed(matrix), out)) < 1e-11);
}

} // namespace bip::testing
