"""The priors of parts.py, as a plain NumPyro user would state them: non-centred, on a grid."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from math import gamma, isqrt, pi, sqrt
from typing import Any

import jax.numpy as jnp
import numpy as np
import numpyro
import numpyro.distributions as dist

Array = Any
Design = Callable[[Array], Array]  # each function's values at some places, a column each


def midpoints(count: int) -> Array:
    return (np.arange(count) + 0.5) / count


@dataclass(frozen=True)
class Field:
    """A sum of series. Known matrices are multiplied out before sampling."""

    terms: list[tuple[Design, Array]]
    modes: int

    @property
    def grid(self) -> Array:
        return midpoints(self.modes * -(-2400 // self.modes))

    def at(self, places: Array) -> Array:
        return sum(design(places) @ weights for design, weights in self.terms)

    def integrals(self, kernel: Array) -> Array:
        """The kernel has a column for each place of the grid."""
        return sum((kernel @ design(self.grid) / len(self.grid)) @ weights for design, weights in self.terms)


def draws(law: Any, shape: int | tuple[int, int], name: str = "xi") -> Array:
    return numpyro.sample(name, law.expand(np.atleast_1d(shape).tolist()))


def cosines(n: int, x: Array) -> Array:
    return np.cos(pi * np.outer(x, np.arange(n))) * np.where(np.arange(n), sqrt(2), 1)


def sines(n: int, x: Array) -> Array:
    return sqrt(2) * np.sin(pi * np.outer(x, np.arange(1, n + 1)))


def frequencies(n: int) -> Array:
    return (np.arange(n) + 1) // 2


def waves(n: int, x: Array) -> Array:
    angles = 2 * pi * np.outer(x, frequencies(n))
    return np.where(np.arange(n), sqrt(2) * np.where(np.arange(n) % 2, np.cos(angles), np.sin(angles)), 1)


def polynomials(n: int, x: Array) -> Array:
    return np.polynomial.legendre.legvander(2 * x - 1, n - 1) * np.sqrt(2 * np.arange(n) + 1)


def levels(n: int) -> Array:
    return np.floor(np.log2(np.maximum(np.arange(n), 1)))


def wavelets(n: int, x: Array) -> Array:
    count = 2 ** levels(n)
    within = np.outer(x, count) - (np.arange(n) - count)
    return np.where(np.arange(n), np.sqrt(count) * (abs(within - 0.5) < 0.5) * np.sign(0.5 - within), 1)


def indicators(n: int, x: Array) -> Array:
    return 1.0 * (np.floor(x * n + 1e-9)[:, None] == np.arange(n))


def series(weights: Array, basis: Callable[[int, Array], Array] = cosines) -> Field:
    return Field([(partial(basis, len(weights)), weights)], len(weights))


def decay(n: int, power: Array = 1.5) -> Array:
    return (1.0 + np.arange(n)) ** -power


def matern_scales(length: Array, eigenvalues: Array, dimension: int) -> Array:
    nu, half = 1.5, dimension / 2
    kappa_squared = 2 * nu / length**2
    constant = (4 * pi) ** half * gamma(nu + half) / gamma(nu)
    return (constant * kappa_squared**nu * (kappa_squared + eigenvalues) ** (-nu - half)) ** 0.5


def matern(n: int, length: Array = 0.2) -> Field:
    return series(matern_scales(length, (pi * np.arange(n)) ** 2, 1) * draws(dist.Normal(), n, "z"))


@dataclass(frozen=True)
class Path(Field):
    """On cells, where a value needs no matrix."""

    def at(self, places: Array) -> Array:
        return self.terms[0][1][np.floor(places * self.modes + 1e-9).astype(int)]


def cells(values: Array) -> Field:
    return Path([(partial(indicators, len(values)), values)], len(values))


def cauchy_process(n: int) -> Field:
    return cells(jnp.cumsum(0.3 / n * draws(dist.Cauchy(), n)))


def laplace_process(n: int) -> Field:
    return cells(jnp.cumsum(draws(dist.Gamma(1 / n), n, "up") - draws(dist.Gamma(1 / n), n, "down")))


def differences(n: int) -> Field:
    path = jnp.cumsum(draws(dist.Laplace(), n)) / sqrt(n)
    numpyro.factor("last", -sqrt(n) * abs(path[-1]))
    return cells(path)


def gpq(p: float, q: float, n: int) -> Array:
    xi = draws(dist.ImproperUniform(dist.constraints.real, (), ()), n)
    numpyro.factor("gpq", jnp.sum((q - 1) * jnp.log(abs(xi)) - abs(xi) ** p))
    return xi * sqrt(gamma(q / p) / gamma((q + 2) / p))


def stable(alpha: Array, n: int) -> Array:
    """NumPyro has no stable density, so this is Chambers, Mallows and Stuck's formula."""
    angle, wait = draws(dist.Uniform(-pi / 2, pi / 2), n), draws(dist.Exponential(), n, "wait")
    bend = (jnp.cos((1 - alpha) * angle) / wait) ** (1 / alpha - 1)
    return jnp.sin(alpha * angle) / jnp.cos(angle) ** (1 / alpha) * bend


def variation(n: int, support: Any) -> Array:
    image = draws(dist.ImproperUniform(support, (), ()), (isqrt(n), isqrt(n)))
    framed = jnp.pad(image, 1)
    numpyro.factor("variation", -sum(jnp.sum(abs(jnp.diff(framed, axis=axis))) for axis in (0, 1)) / 0.3)
    return image


@dataclass(frozen=True)
class Image:
    """Σ weights[i, j] f_i(x) f_j(y), in the plane."""

    basis: Callable[[int, Array], Array]
    weights: Array

    def mapped(self, along_an_axis: Callable[[Design], Array]) -> Array:
        matrix = along_an_axis(partial(self.basis, len(self.weights)))
        return matrix @ self.weights @ matrix.T

    def at(self, places: Array) -> Array:
        return self.mapped(lambda design: design(places))


def plane_matern(n: int) -> Image:
    along = (pi * np.arange(isqrt(n))) ** 2
    scales = matern_scales(0.3, along[:, None] + along, 2)
    return Image(cosines, scales * draws(dist.Normal(), scales.shape))


def cauchy_sheet(n: int) -> Image:
    return Image(indicators, 0.3 / n * draws(dist.Cauchy(), (isqrt(n), isqrt(n))).cumsum(0).cumsum(1))


COEFFICIENTS: dict[str, Callable[[int], Array]] = {
    "normal": lambda n: draws(dist.Normal(), n),
    "laplace": lambda n: draws(dist.Laplace(), n),
    "cauchy": lambda n: draws(dist.Cauchy(), n),
    "student_t": lambda n: draws(dist.StudentT(3), n),
    "stable": partial(stable, 1.5),
    "horseshoe": lambda n: draws(dist.Normal(), n) * draws(dist.HalfCauchy(), n, "local"),
    "gpq": partial(gpq, 0.7, 0.6),
    "lp": partial(gpq, 3, 1),
    "wp": partial(gpq, 0.8, 0.8),
    "uniform": lambda n: draws(dist.Uniform(-3, 3), n),
    "gamma": lambda n: draws(dist.Gamma(2, 2), n),
    "inverse_gamma": lambda n: draws(dist.InverseGamma(3, 2), n),
    "exponential": lambda n: draws(dist.Exponential(), n),
    "lognormal": lambda n: draws(dist.LogNormal(), n),
    "beta": lambda n: draws(dist.Beta(2, 3), n),
    "half_normal": lambda n: draws(dist.HalfNormal(), n),
    "half_cauchy": lambda n: draws(dist.HalfCauchy(), n),
    "truncated": lambda n: draws(dist.TruncatedNormal(low=-1, high=2), n),
    "unknown_scale": lambda n: numpyro.sample("h", dist.LogNormal()) * draws(dist.Laplace(), n),
    "unknown_nu": lambda n: draws(dist.StudentT(numpyro.sample("h", dist.Uniform(2.5, 10))), n),
    "unknown_alpha": lambda n: stable(numpyro.sample("h", dist.Uniform(1.1, 1.9)), n),
}


def cosine_series(coefficients: Callable[[int], Array], n: int) -> Field:
    return series(decay(n) * coefficients(n))


laplace = COEFFICIENTS["laplace"]
PRIORS: dict[str, Callable[[int], Field | Image]] = {
    **{name: partial(cosine_series, coefficients) for name, coefficients in COEFFICIENTS.items()},
    "few_modes": lambda _: cosine_series(COEFFICIENTS["normal"], 12),
    "sine": lambda n: series(decay(n + 1)[1:] * laplace(n), sines),
    "legendre": lambda n: series(decay(n) * laplace(n), polynomials),
    "haar": lambda n: series(3 ** -levels(n) * laplace(n), wavelets),
    "besov": lambda n: series(2 ** (-levels(n) / 2) * laplace(n), wavelets),
    "fourier": lambda n: series((1 + frequencies(n)) ** -1.5 * laplace(n), waves),
    "matern": matern,
    "unknown_length": lambda n: matern(n, numpyro.sample("h", dist.LogNormal(-1.5, 0.5))),
    "unknown_decay": lambda n: series(decay(n, numpyro.sample("h", dist.Uniform(1.1, 2.5))) * laplace(n)),
    "differences": differences,
    "normal_process": lambda n: cells(jnp.cumsum(draws(dist.Normal(), n)) / sqrt(n)),
    "cauchy_process": cauchy_process,
    "stable_process": lambda n: cells(jnp.cumsum(0.5 * n ** (-1 / 1.4) * stable(1.4, n))),
    "gamma_process": lambda n: cells(jnp.cumsum(draws(dist.Gamma(4 / n, 3), n))),
    "laplace_process": laplace_process,
    "sum": lambda n: Field(matern(n).terms + cauchy_process(n).terms, n),
    "plane_matern": plane_matern,
    "plane_variation": lambda n: Image(indicators, variation(n, dist.constraints.real)),
    "plane_positive_variation": lambda n: Image(indicators, variation(n, dist.constraints.positive)),
    "plane_cauchy_sheet": cauchy_sheet,
}
