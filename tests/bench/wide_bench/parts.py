"""Priors, forward maps and likelihoods, by name. twins/ states them again for NumPyro, by the same names.

A prior defines the field u on D, a forward map defines G at the m places t, and a likelihood observes y.
"""

SCALAR_LAWS = {
    "normal": "normal(0, 1)",
    "laplace": "laplace(0, 1)",
    "cauchy": "cauchy(0, 1)",
    "student_t": "student_t(3)",
    "stable": "stable(1.5)",
    "skewed_stable": "stable(1.3, 0.5)",
    "horseshoe": "horseshoe(1)",
    "gpq": "gpq(0.7, 0.6)",
    "lp": "lp(3)",
    "wp": "wp(0.8)",
    "uniform": "uniform(-3, 3)",
    "gamma": "gamma(2, 2)",
    "inverse_gamma": "inverse_gamma(3, 2)",
    "exponential": "exponential(1)",
    "lognormal": "lognormal(0, 1)",
    "beta": "beta(2, 3)",
    "half_normal": "half_normal(1)",
    "half_cauchy": "half_cauchy(1)",
    "truncated": "truncated(normal(0, 1), -1, 2)",
    "compound_poisson": "compound_poisson(1, laplace(0, 1))",
}
BASES = {name: f"{name}(D)" for name in ("sine", "legendre", "haar")} | {"daubechies": "daubechies(D, 3)"}
INCREMENTS = {
    "normal": "normal(0, 1)",
    "cauchy": "cauchy(0, 0.3)",
    "stable": "stable(1.4, 0, 0.5)",
    "gamma": "gamma(4, 3)",
    "laplace": "laplace(0, 1)",
    "compound_poisson": "compound_poisson(4, normal(0, 1))",
}


def series(law: str, basis: str = "cosine(D)", scale: str = "(1 + k)^-1.5") -> str:
    return f"series({basis}, scale = k -> {scale}, coefficients = {law}, modes = n)"


def on_interval(law: str, hyperprior: str = "") -> str:
    return f"domain D = interval(0, 1)\n{hyperprior}\nprior u ~ {law}"


def on_square(law: str) -> str:
    return f"domain D = box([0, 1], [0, 1])\nprior u ~ {law}"


def levy(increments: str, modes: str = "n") -> str:
    return f"levy(D, increments = {increments}, modes = {modes})"


LAPLACE = SCALAR_LAWS["laplace"]
MATERN = "matern(cosine(D), smoothness = 1.5, length = {}, modes = {})"
VARIATION = "differences(D, laplace(0, 0.3), modes = side^2)"

PRIORS = (
    {name: on_interval(series(law)) for name, law in SCALAR_LAWS.items()}
    | {
        name: on_interval(series(LAPLACE, basis, "(1 + k)^-1.5" if name in ("sine", "legendre") else "3^-k"))
        for name, basis in BASES.items()
    }
    | {f"{name}_process": on_interval(levy(law)) for name, law in INCREMENTS.items()}
    | {
        "fourier": "domain D = circle()\nprior u ~ " + series(LAPLACE, "fourier(D)"),
        "few_modes": on_interval(series(SCALAR_LAWS["normal"]).replace("modes = n", "modes = 12")),
        "matern": on_interval(MATERN.format(0.2, "n")),
        "besov": on_interval("besov(haar(D), smoothness = 1, p = 1, modes = n)"),
        "differences": on_interval("differences(D, laplace(0, 1 / sqrt(n)), modes = n)"),
        "sum": on_interval(f"{MATERN.format(0.2, 'n')} + {levy(INCREMENTS['cauchy'])}"),
        "unknown_length": on_interval(MATERN.format("h", "n"), "prior h ~ lognormal(-1.5, 0.5)"),
        "unknown_scale": on_interval(series(LAPLACE, scale="h * (1 + k)^-1.5"), "prior h ~ lognormal(0, 1)"),
        "unknown_decay": on_interval(series(LAPLACE, scale="(1 + k)^-h"), "prior h ~ uniform(1.1, 2.5)"),
        "unknown_nu": on_interval(series("student_t(h)"), "prior h ~ uniform(2.5, 10)"),
        "unknown_alpha": on_interval(series("stable(h)"), "prior h ~ uniform(1.1, 1.9)"),
        "plane_matern": on_square(MATERN.format(0.3, "side^2")),
        "plane_laplace": on_square(series(LAPLACE, scale="(1 + k)^-2").replace("= n)", "= side^2)")),
        "plane_besov": on_square("besov(haar(D), smoothness = 1.5, p = 1, modes = n)"),
        "plane_variation": on_square(VARIATION),
        "plane_positive_variation": on_square(f"truncated({VARIATION}, 0, inf)"),
        "plane_cauchy_sheet": on_square(levy(INCREMENTS["cauchy"], "side^2")),
        "plane_jump_sheet": on_square(levy(INCREMENTS["compound_poisson"], "side^2")),
        "plane_fourier": "domain D = torus()\nprior u ~ "
        + MATERN.format(0.3, "side^2").replace("cosine", "fourier"),
    }
)

BLUR = "convolve({}, gaussian(0.04))(t)"
VIEWS = "angles = pi * midpoints(9), bins = side"

FORWARD_MAPS = {
    name: f"forward G = {formula}"
    for name, formula in {
        "points": "u(t)",
        "blur": BLUR.format("u"),
        "short_blur": "convolve(u, gaussian(1.5 / m))(t)",
        "formula_kernel": "convolve(u, x -> 10 * exp(-20 * abs(x)))(t)",
        "sampled_kernel": "convolve(u, sampled([2, 5, 8, 4, 1], 0.05, -0.1))(t)",
        "fredholm": "fredholm(u, (x, s) -> 0.1 / (0.04 + (x - s)^2), t)",
        "abel": "fredholm(u, (x, s) -> 1 / sqrt(x - s), t, to = x -> x)",
        "spectrum": "flatten(spectrum(u, linspace(0.5, m / 4, m / 2)))",
        "cells": "cells(u, m)",
        "antiderivative": "antiderivative(u)(t)",
        "derivative": "derivative(convolve(u, gaussian(0.1)))(t)",
        "heat": "heat(u, 0.002)(t)",
        "heat_with_source": "heat(u, 0.002, source = 1)(t)",
        "diffusion": "10 * diffusion(exp(u), source = 1, mesh = n)(t)",
        "ode": "ode((s, z) -> u(s) - z^3, 0, t)",
        "tanh": BLUR.format("tanh(u)"),
        "exp": BLUR.format("exp(u)"),
        "level_set": BLUR.format("step(u - 0.3)"),
        "square": "u(t)^2",
        "unknown_width": "convolve(u, gaussian(w))(t)\nprior w ~ lognormal(-3.2, 0.3)",
        "unknown_gain": f"w * {BLUR.format('u')}\nprior w ~ lognormal(0, 0.2)",
        "nonlinear_report": f"{BLUR.format('u')}\nreport r = integral(exp(tanh(u)))",
        "plane_blur": "cells(convolve(u, gaussian(1 / side)), side)",
        "plane_points": "u(grid(midpoints(7), midpoints(7)))",
        "radon": f"radon(u, {VIEWS})",
        "fan_beam": f"fan_beam(u, {VIEWS}, extent = 3, source = 3, detector = 3)",
        "plane_heat": "cells(heat(u, 0.003), 7)",
        "plane_diffusion": "10 * diffusion(exp(u), 1, mesh = side)(grid(midpoints(5), midpoints(5)))",
        "plane_level_set": f"radon(sigmoid(8 * (u - 0.3)), {VIEWS})",
    }.items()
}

LIKELIHOODS = {
    name: f"observe y ~ {law}"
    for name, law in {
        "normal": "normal(G, 0.05)",
        "unknown_sd": "normal(G, s)\nprior s ~ lognormal(-3, 1)",
        "relative_sd": "normal(G, 0.05 * sqrt(1 + G^2))",
        "laplace": "laplace(G, 0.05)",
        "cauchy": "cauchy(G, 0.05)",
        "student_t": "student_t(4, G, 0.05)",
        "unknown_nu": "student_t(s, G, 0.05)\nprior s ~ uniform(2, 12)",
        "stable": "stable(1.5, 0, 0.05, G)",
        "unknown_alpha": "stable(s, 0, 0.05, G)\nprior s ~ uniform(1.1, 1.9)",
        "uniform": "uniform(G - 0.3, G + 0.3)",
        "gamma": "gamma(20, 20 * exp(-G))",
        "lognormal": "lognormal(G, 0.1)",
        "beta": "beta(30 * sigmoid(G), 30 * sigmoid(-G))",
        "truncated": "truncated(normal(G, 0.2), -1, inf)",
        "poisson": "poisson(20 * exp(G))",
        "photons": "poisson(0.5 + 30 * G)",
        "bernoulli": "bernoulli(sigmoid(3 * G))",
        "binomial": "binomial(12, sigmoid(G))",
        "negative_binomial": "negative_binomial(20 * exp(G), 8)",
        "two_lines": "normal(G, 0.05)\nobserve [0.4, 0.6] ~ laplace(u([0.2, 0.7]), 0.2)",
    }.items()
}
