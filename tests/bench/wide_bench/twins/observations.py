"""The forward maps and likelihoods of parts.py, for NumPyro."""

from collections.abc import Callable
from math import pi, sqrt
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import numpyro
import numpyro.distributions as dist
from scipy import sparse

from .fields import Array, Design, Field, Image, indicators, midpoints, sines, waves


def bell(lags: Array, width: Array) -> Array:
    exp = np.exp if isinstance(width, float) else jnp.exp
    return exp(-0.5 * (lags / width) ** 2) / (width * sqrt(2 * pi))


def by_kernel(kernel: Callable[[Array], Array]) -> Callable[[Field, Array], Array]:
    return lambda u, t: u.integrals(kernel(t[:, None] - u.grid))


def blur(u: Field, t: Array) -> Array:
    lags = t[:, None] - u.grid
    on_a_circle = getattr(u.terms[0][0], "func", None) is waves
    return u.integrals(bell((lags + 0.5) % 1 - 0.5 if on_a_circle else lags, 0.04))


def coarse_grid(u: Field) -> Array:
    """For what cannot be multiplied out before sampling."""
    return midpoints(u.modes * -(-128 // u.modes))


def blur_of(function: Callable[[Array], Array], u: Field, t: Array, width: Array = 0.04) -> Array:
    x = coarse_grid(u)
    return bell(t[:, None] - x, width) @ function(u.at(x)) / len(x)


def sampled_kernel(lags: Array) -> Array:
    return np.array([0, 2, 5, 8, 4, 1, 0])[np.clip(np.floor((lags + 0.175) / 0.05), 0, 6).astype(int)]


def abel(u: Field, t: Array) -> Array:
    edges = np.linspace(0, 1, len(u.grid) + 1)
    return u.integrals(-2 * len(u.grid) * np.diff(np.sqrt(np.maximum(t[:, None] - edges, 0))))


def spectrum(u: Field, t: Array) -> Array:
    angles = 2 * pi * np.outer(np.linspace(0.5, len(t) / 4, len(t) // 2), u.grid)
    return u.integrals(np.stack([np.cos(angles), -np.sin(angles)], axis=1).reshape(len(t), -1))


def heat(u: Field, t: Array, source: float = 0) -> Array:
    modes = 400
    rates = (pi * np.arange(1, modes + 1)) ** 2
    at_places, on_grid = sines(modes, t), sines(modes, u.grid)
    heated = at_places @ (-np.expm1(-0.002 * rates) / rates * on_grid.mean(axis=0))
    return u.integrals(at_places * np.exp(-0.002 * rates) @ on_grid.T) + source * heated


def diffusion(u: Field, t: Array) -> Array:
    """The flux falls by the source, so each element's slope is known but for a constant."""
    parts = -(-64 // u.modes)
    resistance = 1 / jnp.exp(u.at(midpoints(parts * u.modes))).reshape(u.modes, parts).mean(axis=1)
    x = midpoints(u.modes)
    slopes = resistance * (resistance @ x / resistance.sum() - x)
    return 10 * jnp.interp(t, np.linspace(0, 1, u.modes + 1), jnp.cumsum(jnp.pad(slopes, (1, 0))) / u.modes)


def ode(u: Field, t: Array) -> Array:
    """Runge and Kutta's rule, with fixed steps."""
    steps = 2 * len(t)
    h = 1 / steps
    forcing = u.at(np.linspace(0, 1, 2 * steps + 1))

    def step(z: Array, force: tuple[Array, Array, Array]) -> tuple[Array, Array]:
        a = force[0] - z**3
        b = force[1] - (z + h / 2 * a) ** 3
        c = force[1] - (z + h / 2 * b) ** 3
        z += h / 6 * (a + 2 * b + 2 * c + force[2] - (z + h * c) ** 3)
        return z, z

    return jax.lax.scan(step, 0.0, (forcing[:-1:2], forcing[1::2], forcing[2::2]))[1][::2]


def plane_blur(u: Image, _: Array) -> Array:
    side = len(u.weights)
    x = midpoints(16 * side)

    def along_an_axis(design: Design) -> Array:
        return indicators(side, x).T / 16 @ bell(x[:, None] - x, 1 / side) @ design(x) / len(x)

    return u.mapped(along_an_axis).ravel()


def radon(image: Array, bins: int) -> Array:
    """Each cell is cut into points, which fall into the bins."""
    side, cuts = len(image), 12
    x = midpoints(cuts * side)
    cell = np.floor(x * side).astype(int)
    columns = (cell[:, None] * side + cell).ravel()
    views = []
    for angle in pi * midpoints(9):
        along = (x[:, None] - 0.5) * np.cos(angle) + (x - 0.5) * np.sin(angle)
        rows = np.floor((along.ravel() / sqrt(2) + 0.5) * bins).astype(int)
        weights = np.full(len(rows), bins / sqrt(2) / len(rows))
        views.append(sparse.csr_matrix((weights, (rows, columns)), (bins, side * side)))
    rays = sparse.vstack(views).tocoo()
    return jax.ops.segment_sum(rays.data * image.ravel()[rays.col], rays.row, rays.shape[0])


def radon_of_level_set(u: Image, _: Array) -> Array:
    side = len(u.weights)
    return radon(jax.nn.sigmoid(8 * (u.at(midpoints(max(32, 2 * side))) - 0.3)), side)


FORWARD_MAPS: dict[str, Callable[[Any, Array], Array]] = {
    "points": lambda u, t: u.at(t),
    "blur": blur,
    "short_blur": lambda u, t: u.integrals(bell(t[:, None] - u.grid, 1.5 / len(t))),
    "nonlinear_report": blur,
    "formula_kernel": by_kernel(lambda lags: 10 * np.exp(-20 * abs(lags))),
    "sampled_kernel": by_kernel(sampled_kernel),
    "fredholm": by_kernel(lambda lags: 0.1 / (0.04 + lags**2)),
    "abel": abel,
    "spectrum": spectrum,
    "cells": lambda u, t: u.integrals(len(t) * indicators(len(t), u.grid).T),
    "antiderivative": by_kernel(lambda lags: 1.0 * (lags > 0)),
    "derivative": by_kernel(lambda lags: -lags / 0.1**2 * bell(lags, 0.1)),
    "heat": heat,
    "heat_with_source": lambda u, t: heat(u, t, 1),
    "diffusion": diffusion,
    "ode": ode,
    "tanh": lambda u, t: blur_of(jnp.tanh, u, t),
    "exp": lambda u, t: blur_of(jnp.exp, u, t),
    "square": lambda u, t: u.at(t) ** 2,
    "unknown_width": lambda u, t: blur_of(lambda v: v, u, t, numpyro.sample("w", dist.LogNormal(-3.2, 0.3))),
    "unknown_gain": lambda u, t: numpyro.sample("w", dist.LogNormal(0, 0.2)) * blur(u, t),
    "plane_blur": plane_blur,
    "plane_points": lambda u, _: u.at(midpoints(7)).ravel(),
    "radon": lambda u, _: radon(u.weights, len(u.weights)),
    "plane_level_set": radon_of_level_set,
}


def two_lines(prediction: Array, u: Field) -> Any:
    numpyro.sample("more", dist.Laplace(u.at(np.array([0.2, 0.7])), 0.2), obs=np.array([0.4, 0.6]))
    return dist.Normal(prediction, 0.05)


# The law of the data, given the prediction and the field.
LIKELIHOODS: dict[str, Callable[[Array, Any], Any]] = {
    "normal": lambda g, _: dist.Normal(g, 0.05),
    "unknown_sd": lambda g, _: dist.Normal(g, numpyro.sample("s", dist.LogNormal(-3, 1))),
    "relative_sd": lambda g, _: dist.Normal(g, 0.05 * jnp.sqrt(1 + g**2)),
    "laplace": lambda g, _: dist.Laplace(g, 0.05),
    "cauchy": lambda g, _: dist.Cauchy(g, 0.05),
    "student_t": lambda g, _: dist.StudentT(4, g, 0.05),
    "unknown_nu": lambda g, _: dist.StudentT(numpyro.sample("s", dist.Uniform(2, 12)), g, 0.05),
    "gamma": lambda g, _: dist.Gamma(20, 20 * jnp.exp(-g)),
    "lognormal": lambda g, _: dist.LogNormal(g, 0.1),
    "beta": lambda g, _: dist.Beta(30 * jax.nn.sigmoid(g), 30 * jax.nn.sigmoid(-g)),
    "truncated": lambda g, _: dist.TruncatedNormal(g, 0.2, low=-1),
    "poisson": lambda g, _: dist.Poisson(20 * jnp.exp(g)),
    "photons": lambda g, _: dist.Poisson(0.5 + 30 * g),
    "bernoulli": lambda g, _: dist.Bernoulli(logits=3 * g),
    "binomial": lambda g, _: dist.Binomial(12, logits=g),
    "negative_binomial": lambda g, _: dist.NegativeBinomial2(20 * jnp.exp(g), 8),
    "two_lines": two_lines,
}
