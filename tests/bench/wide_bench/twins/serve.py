"""Reads requests from peer.py, one a line, and samples each one's twin by NUTS with default settings.

The answer is null, or the ESS per CPU second, the CPU seconds of compiling, and the disagreement with bip.
"""

import csv
import json
import os
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", JAX_PLATFORMS="cpu", JAX_ENABLE_X64="1")
# The last flag compiles whole loops, which is up to six times as fast as dispatching each operation.
os.environ["XLA_FLAGS"] = (
    "--xla_cpu_multi_thread_eigen=false "
    "--xla_backend_extra_options=xla_cpu_small_while_loop_byte_threshold=100000000"
)

import jax
import numpy as np
import numpyro
from numpyro.diagnostics import effective_sample_size, split_gelman_rubin
from numpyro.infer import NUTS, init_to_uniform
from scipy import special, stats

from ..case import WANTED_ESS
from .fields import PRIORS, Array, Field, midpoints
from .observations import FORWARD_MAPS, LIKELIHOODS

CHAINS, WARM_UP, DRAWS, BATCH = 4, 200, 300, 20


def data_of(bip: str, folder: Path) -> Array:
    if (gaps := folder / "gaps.csv").exists():
        return np.genfromtxt(gaps, skip_header=1)
    text = subprocess.run([bip, "eval", folder / "model.bip", "y"], capture_output=True, check=True).stdout
    return np.array(text.replace(b",", b" ").split(), dtype=float)


def model_of(parts: list[str], size: int, data: Array) -> Callable[[], None]:
    prior, forward, likelihood = PRIORS[parts[0]], FORWARD_MAPS[parts[1]], LIKELIHOODS[parts[2]]
    present = np.isfinite(data)

    def model() -> None:
        u = prior(size)
        numpyro.deterministic("u", u.at(midpoints(u.modes if isinstance(u, Field) else len(u.weights))))
        prediction = forward(u, midpoints(len(data)))
        numpyro.sample(
            "y", likelihood(prediction if present.all() else prediction[present], u), obs=data[present]
        )

    return model


def sample(model: Callable[[], None], seed: int, limit: float) -> tuple[dict[str, Array], float, float]:
    """Gives the draws by chain, and the CPU seconds of sampling and of compiling.

    A chain that uses up its share of the limit in warm-up keeps one batch of draws.
    """
    kernel = NUTS(model, init_strategy=init_to_uniform(radius=1))

    def batch(state: Any) -> tuple[Any, dict[str, Array]]:
        def step(state: Any, _: None) -> tuple[Any, dict[str, Array]]:
            state = kernel.sample(state, (), {})
            return state, state.z

        return jax.lax.scan(step, state, length=BATCH)  # type: ignore[no-any-return]

    began = time.process_time()
    start = jax.jit(lambda key: kernel.init(key, WARM_UP, None, (), {}))
    states = [start(key) for key in jax.random.split(jax.random.key(seed), CHAINS)]
    advance = jax.jit(batch).lower(states[0]).compile()
    compiled = time.process_time()

    kept: list[list[dict[str, Array]]] = []
    for done in range(0, WARM_UP + DRAWS, BATCH):
        late = time.process_time() - compiled > limit
        if late and kept:
            break
        states, draws = map(list, zip(*(jax.block_until_ready(advance(state)) for state in states)))
        if done >= WARM_UP or late:
            kept.append(draws)
    seconds = time.process_time() - compiled

    free = {name: np.concatenate([[one[name] for one in draws] for draws in kept], 1) for name in states[0].z}
    values = jax.jit(jax.vmap(jax.vmap(kernel.postprocess_fn((), {}))))(free)
    saved = {name: np.reshape(value, (*value.shape[:2], -1)) for name, value in values.items()}
    return {name: saved[name] for name in saved.keys() & {"u", "h", "w", "s"}}, seconds, compiled - began


def normal_scores(draws: Array) -> Array:
    ranks = stats.rankdata(draws.reshape(-1, draws.shape[2]), axis=0).reshape(draws.shape)
    return special.ndtri((ranks - 3 / 8) / (draws.shape[0] * draws.shape[1] + 1 / 4))


def bulk_ess(draws: Array) -> Array:
    halves = np.concatenate(np.split(normal_scores(draws), 2, axis=1))
    return np.nan_to_num(effective_sample_size(halves), nan=1).clip(1)


def disagreement(field: Array, summary: Path) -> float:
    """The farthest that the share of the twin's draws under bip's median is from 1/2, in standard errors."""
    if not summary.exists() or not split_gelman_rubin(normal_scores(field)).max() < 1.05:
        return 0
    with summary.open() as lines:
        rows = [row for row in csv.DictReader(lines) if row["name"] == "u"]
    medians, own_ess = np.array([(row["q50"], row["ess_bulk"]) for row in rows], dtype=float).T
    if len(rows) != field.shape[2] or own_ess.min() < WANTED_ESS / 4:
        return 0
    below = 1.0 * (field < medians)
    twin_ess = np.fmin(bulk_ess(field), abs(effective_sample_size(below)))
    return float(np.max(abs(below.mean(axis=(0, 1)) - 0.5) / np.sqrt(0.25 / own_ess + 0.25 / twin_ess)))


def answer(parts: list[str], size: int, seed: int, limit: float, bip: str, folder: str) -> list[float] | None:
    if parts[0] not in PRIORS or parts[1] not in FORWARD_MAPS or parts[2] not in LIKELIHOODS:
        return None
    draws, seconds, compiling = sample(model_of(parts, size, data_of(bip, Path(folder))), seed, limit)
    jax.clear_caches()
    ess = min(bulk_ess(values).min() for values in draws.values())
    return [ess / seconds, compiling, disagreement(draws["u"], Path(folder) / "run/summary.csv")]


if __name__ == "__main__":
    np.seterr(all="ignore")
    for request in sys.stdin:
        print(json.dumps(answer(**json.loads(request))), flush=True)
