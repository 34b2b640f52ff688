"""Asks for NumPyro's twin of a case, from one process of the Python that has it."""

import json
import subprocess
from pathlib import Path

from .case import Case, Timing
from .measure import Bench


class Peer:
    def __init__(self, python: Path) -> None:
        self.process = subprocess.Popen(
            [python.absolute(), "-B", "-m", "wide_bench.twins.serve"],
            cwd=Path(__file__).resolve().parents[1],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )
        self.without_a_twin: set[str] = set()

    def add_twin(self, bench: Bench, case: Case, folder: Path, timing: Timing) -> None:
        """The folder holds the model, and bip's run of it if that was written."""
        assert self.process.stdin and self.process.stdout
        request = {
            "parts": case.twin,
            "size": timing.size,
            "seed": bench.seed,
            "limit": bench.limit,
            "bip": str(bench.bip),
            "folder": str(folder),
        }
        print(json.dumps(request), file=self.process.stdin, flush=True)
        if answer := json.loads(self.process.stdout.readline()):
            timing.twin_ess_rate, timing.twin_compile_seconds, timing.twin_disagreement = answer
        else:
            self.without_a_twin.add(case.name)

    def close(self) -> None:
        self.process.communicate()
