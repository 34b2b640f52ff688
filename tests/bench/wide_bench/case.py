"""What is timed, and what a timing holds."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from random import Random

Sizes = tuple[int, int, int]
Writer = Callable[[Path, int, Random], None]  # writes a data file of about so many numbers

WANTED_ESS = 400  # where `bip run` stops


def tenfold(small: int) -> Sizes:
    return small, 10 * small, 100 * small


@dataclass(frozen=True)
class Case:
    """In the model and the commands, `n` is the size, `side` its square root and `seed` the seed."""

    name: str
    model: str
    sizes: Sizes
    command: tuple[str, ...]
    growth: float = 1  # the algorithm needs a time of n^growth, logarithms aside
    preparation: tuple[str, ...] = ()  # a command that runs first, and is not timed
    files: dict[str, Writer] = field(default_factory=dict)
    twin: tuple[str, ...] = ()  # the names of its prior, forward map and likelihood

    @property
    def samples(self) -> bool:
        return self.command[0] == "run"


@dataclass
class Timing:
    size: int
    seconds: float  # CPU time of the whole process
    stopped: bool = False  # by the time limit
    error: str = ""
    sampler: str = ""
    ess: float = 0  # the least over the saved entries
    sampling_seconds: float = 0
    kept_share: float = 1  # of the iterations, which are not warm-up
    twin_ess_rate: float = 0
    twin_compile_seconds: float = 0
    twin_disagreement: float = 0  # between the medians, in standard errors; 0 if either has not converged

    @property
    def ess_rate(self) -> float:
        return self.ess / self.sampling_seconds if self.ess else 0

    @property
    def seconds_to_finish(self) -> float:
        """A lower bound, if it was stopped before it had an ESS."""
        shortfall = max(0, WANTED_ESS / self.ess - 1) if self.stopped and self.ess else 0
        return self.seconds + shortfall * self.kept_share * self.sampling_seconds

    @property
    def lead(self) -> float | None:
        """ESS per CPU second, over the twin's. Without an ESS, only a certain loss counts."""
        if not self.twin_ess_rate:
            return None
        if self.ess:
            return self.ess_rate / self.twin_ess_rate
        most = WANTED_ESS / self.seconds / self.twin_ess_rate
        return most if most < 1 else None
