"""Runs one case at one size, and counts its CPU time."""

import json
import os
import resource
import signal
import subprocess
import time
from dataclasses import dataclass
from math import ceil, isqrt
from pathlib import Path
from random import Random

from .case import Case, Timing

NOT_CONVERGED = 5
MOST_MEMORY = 6 << 30


@dataclass(frozen=True)
class Bench:
    bip: Path
    seed: int
    limit: float  # CPU seconds

    def time(self, case: Case, size: int, folder: Path) -> Timing:
        header = f"let n = {size}\nlet side = {isqrt(size)}\nlet seed = {self.seed}\n"
        (folder / "model.bip").write_text(f"{header}{case.model}\n")
        for name, write in case.files.items():
            write(folder / name, size, Random(self.seed))
        if case.preparation:
            prepared = self.call(case.preparation, size, folder)
            if not (folder / "run/run.json").exists():
                return prepared
        timing = self.call(case.command, size, folder)
        if case.samples and (record := folder / "run/run.json").exists():
            run = json.loads(record.read_text())
            timing.sampler = run["sampler"]
            timing.ess = run["min_ess"] or 0
            timing.sampling_seconds = run["sampling_cpu_seconds"]
            timing.kept_share = run["iterations"] / (run["warmup"] + run["iterations"])
        return timing

    def call(self, command: tuple[str, ...], size: int, folder: Path) -> Timing:
        """At the limit bip is asked to stop, and a run has a third as long again to write what it has."""
        arguments = [str(self.bip), *(word.format(seed=self.seed) for word in command)]
        errors = folder / "errors.txt"
        with errors.open("w") as stream:
            child = subprocess.Popen(arguments, cwd=folder, stdout=subprocess.DEVNULL, stderr=stream)
        resource.prlimit(child.pid, resource.RLIMIT_AS, (MOST_MEMORY,) * 2)
        resource.prlimit(child.pid, resource.RLIMIT_CPU, (ceil(self.limit * 4 / 3),) * 2)
        stopped = False
        while not (ended := os.wait4(child.pid, os.WNOHANG))[0]:
            if not stopped and cpu_seconds(child.pid) > self.limit:
                os.kill(child.pid, signal.SIGTERM)
                stopped = True
            time.sleep(0.02)
        _, status, usage = ended
        child.returncode = os.waitstatus_to_exitcode(status)
        timing = Timing(size, usage.ru_utime + usage.ru_stime, stopped or child.returncode == NOT_CONVERGED)
        if child.returncode and not timing.stopped:
            timing.error = f"exit {child.returncode}: " + errors.read_text().strip().partition("\n")[0]
        return timing

    def output(self, *arguments: str) -> str:
        return subprocess.run([self.bip, *arguments], capture_output=True, text=True, check=True).stdout


def cpu_seconds(process: int) -> float:
    fields = Path(f"/proc/{process}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")
