"""Finds what the program offers and no case uses."""

import re
from pathlib import Path

from .case import Case
from .measure import Bench
from .table import Results

DATA_MANUAL = Path(__file__).resolve().parents[3] / "docs/data.md"


def builtins(bench: Bench) -> list[str]:
    """Spaces are left out: only the check reads them."""
    listing = bench.output("help").partition("Scalar functions:")[2].partition("Spaces:")[0]
    return [name for line in listing.splitlines() if line.startswith("  ") for name in line.split()]


def choices(bench: Bench, command: str, flag: str) -> list[str]:
    listed: list[str] = re.findall(rf"{flag} \w+:{{(.*?)}}", bench.output(command, "--help"))
    return listed[0].split(",")


def formats() -> list[str]:
    rows = [
        row for row in DATA_MANUAL.read_text().splitlines() if row.startswith("| `.") and "error" not in row
    ]
    return [ending for row in rows for ending in re.findall(r"`(\.\w+)`", row.split("|")[1])]


def without_a_case(bench: Bench, cases: list[Case], results: Results) -> list[str]:
    called = {name for case in cases for name in re.findall(r"(\w+)\(", case.model)}
    words = {word for case in cases for argument in case.command for word in argument.split(",")}
    samplers = {timing.sampler for timings in results.values() for timing in timings}
    endings = {Path(name).suffix for case in cases for name in case.files}
    return [
        *(name for name in builtins(bench) if name not in called),
        *(f"--sampler {name}" for name in choices(bench, "run", "--sampler") if name not in samplers | words),
        *(f"--kind {name}" for name in choices(bench, "plot", "--kind") if name not in words),
        *(ending for ending in formats() if ending not in endings),
    ]
