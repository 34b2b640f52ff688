"""Judges timings, and prints and stores them."""

import json
from dataclasses import asdict, dataclass
from math import log
from pathlib import Path

from .case import Case, Timing

Results = dict[str, list[Timing]]

GROWTH_SLACK = 0.3  # logarithms, caches and the scatter of one seed
LEAST_SECONDS = 0.1  # a shorter time says little about growth
MOST_DISAGREEMENT = 6


def save(results: Results, path: Path) -> None:
    path.write_text(json.dumps({name: [asdict(one) for one in row] for name, row in results.items()}))


def load(path: Path) -> Results:
    return {name: [Timing(**one) for one in row] for name, row in json.loads(path.read_text()).items()}


@dataclass(frozen=True)
class Row:
    case: Case
    timings: list[Timing]

    @property
    def growth(self) -> float | None:
        """The exponent between the last two sizes."""
        if len(self.timings) < 2 or self.timings[-1].error:
            return None
        small, large = self.timings[-2:]
        return log(large.seconds_to_finish / small.seconds_to_finish) / log(large.size / small.size)

    @property
    def lead(self) -> float | None:
        """The least ratio of bip's ESS per CPU second to NumPyro's."""
        return min((one.lead for one in self.timings if one.lead is not None), default=None)

    @property
    def faults(self) -> list[str]:
        last = self.timings[-1]
        too_fast = last.seconds > LEAST_SECONDS and (self.growth or 0) > self.case.growth + GROWTH_SLACK
        found = {
            last.error: bool(last.error),
            "disagrees with NumPyro": any(one.twin_disagreement > MOST_DISAGREEMENT for one in self.timings),
            "slower than NumPyro": self.lead is not None and self.lead < 1,
            "grows too fast": too_fast,
        }
        return [fault for fault, present in found.items() if present]

    @property
    def badness(self) -> tuple[bool, float]:
        """The time of the largest size, at the growth that the algorithm needs if it was not reached."""
        last = self.timings[-1]
        return bool(self.faults), last.seconds_to_finish * (
            self.case.sizes[-1] / last.size
        ) ** self.case.growth

    def speed_up(self, earlier: list[Timing]) -> float | None:
        """At the largest size that both reached."""
        before = {one.size: one.seconds_to_finish for one in earlier if not one.error}
        ratios = [before[one.size] / one.seconds_to_finish for one in self.timings if one.size in before]
        return ratios[-1] if ratios else None

    def cells(self, earlier: Results) -> list[str]:
        def thrice(texts: list[str]) -> list[str]:
            return texts + [""] * (3 - len(texts))

        compiling = max(one.twin_compile_seconds for one in self.timings)
        return [
            self.case.name,
            "/".join(dict.fromkeys(one.sampler for one in self.timings if one.sampler)),
            str(self.timings[0].size),
            *thrice([f"{'>' * one.stopped}{one.seconds:.2f}" for one in self.timings]),
            *thrice([f"{one.ess_rate:.0f}" if one.ess else "" for one in self.timings]),
            figure(self.growth, ".1f"),
            f"{self.case.growth:g}",
            figure(self.lead, ".2f"),
            figure(compiling or None, ".1f"),
            figure(self.speed_up(earlier.get(self.case.name, [])), ".2f"),
            "; ".join(self.faults),
        ]


HEADINGS = "case|sampler|n|CPU s|10n|100n|ESS/s|10n|100n|growth|needs|÷ NumPyro|its compile s|speed-up|faults"


def figure(value: float | None, layout: str) -> str:
    return "" if value is None else format(value, layout)


def render(rows: list[Row], earlier: Results) -> str:
    """Worst first. Empty columns are left out."""
    body = [row.cells(earlier) for row in sorted(rows, key=lambda row: row.badness, reverse=True)]
    columns = []
    for heading, *cells in zip(HEADINGS.split("|"), *body):
        if any(cells):
            align = str.ljust if heading in ("case", "sampler", "faults") else str.rjust
            width = max(map(len, (heading, *cells)))
            columns.append([align(text, width) for text in (heading, *cells)])
    return "\n".join("  ".join(line).rstrip() for line in zip(*columns))
