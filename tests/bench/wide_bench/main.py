"""Times every law, basis, operator, sampler, reader, study and plot of bip at three sizes, worst first.

A time after ">" is that of a command that met the limit or did not converge; its larger sizes are left out.
The exit code is 1 if a case fails, grows too fast, or loses to NumPyro or disagrees with it.
"""

import argparse
import re
import shutil
import sys
import tempfile
from pathlib import Path

from . import commands, sampling, table
from .case import Case, Timing
from .coverage import without_a_case
from .measure import Bench
from .peer import Peer

FACTORS = (1, 10, 100)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="wide", description=__doc__)
    add = parser.add_argument
    add("bip", type=Path)
    add("filters", nargs="*", metavar="FILTER", help="take the cases whose names hold one of these patterns")
    add("--limit", type=float, default=3, metavar="SECONDS", help="CPU time for each case and size (3)")
    add("--seed", type=int, default=1, help="of the data and the chains (1)")
    add("--size", type=int, action="append", choices=FACTORS, help="take only this multiple; repeatable")
    add("--numpyro", type=Path, metavar="PYTHON", help="also run twins, with a Python that has NumPyro")
    add("--save", type=Path, metavar="FILE", help="write the timings as JSON")
    add("--compare", type=Path, metavar="FILE", help="show the speed-up over saved timings")
    add("--keep", type=Path, metavar="FOLDER", help="keep each model and its outputs there")
    return parser.parse_intermixed_args()


def time_case(bench: Bench, peer: Peer | None, case: Case, options: argparse.Namespace) -> list[Timing]:
    timings = []
    for factor in sorted(options.size or FACTORS):
        size = case.sizes[FACTORS.index(factor)]
        with tempfile.TemporaryDirectory() as scratch:
            timing = bench.time(case, size, Path(scratch))
            if peer and case.twin and not timing.error:
                peer.add_twin(bench, case, Path(scratch), timing)
            if options.keep:
                shutil.copytree(scratch, options.keep / case.name / str(size), dirs_exist_ok=True)
        timings.append(timing)
        if timing.stopped or timing.error:
            break
    return timings


def main() -> int:
    options = parse_arguments()
    every_case = sampling.cases() + commands.cases()
    cases = [case for case in every_case if re.search("|".join(options.filters), case.name)]
    if not cases:
        sys.exit("wide: no case has such a name")
    earlier = table.load(options.compare) if options.compare else {}
    bench = Bench(options.bip.resolve(), options.seed, options.limit)
    peer = Peer(options.numpyro) if options.numpyro else None

    results: table.Results = {}
    for case in cases:
        results[case.name] = time_case(bench, peer, case, options)
        seconds = " ".join(f"{timing.seconds:.2f}" for timing in results[case.name])
        print(f"[{len(results)}/{len(cases)}] {case.name} {seconds}", file=sys.stderr)
        if options.save:
            table.save(results, options.save)

    rows = [table.Row(case, results[case.name]) for case in cases]
    print(table.render(rows, earlier))
    if peer:
        peer.close()
        print("No twin:", ", ".join(sorted(peer.without_a_twin)) or "none")
    if not options.filters:
        print("No case:", ", ".join(without_a_case(bench, cases, results)) or "none")
    return any(row.faults for row in rows)
