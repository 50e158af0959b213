"""Runs chosen cells, and prints and saves what they come to."""

import argparse
import sys
from pathlib import Path

from ..arguments import add_run_flags
from ..errors import BenchError
from ..measure import median
from ..servers import TARGETS, TIDINGS
from .cells import Cell
from .lab import Lab
from .outcomes import Outcome, Results, ranking_section

_SECONDS = 3


def add_flags(parser: argparse.ArgumentParser, timeout: int) -> None:
    parser.add_argument(
        "--save",
        type=Path,
        metavar="FILE",
        help="keep the results in this JSON file; the cells in it that are not run now stay",
    )
    add_run_flags(parser, default_seconds=str(_SECONDS), timeout=timeout)
    parser.set_defaults(seconds=_SECONDS)


def run_cells(
    cells: dict[str, Cell], given: argparse.Namespace, peers: list[str], reuse_peers: bool = False
) -> None:
    """Goes on past a cell that fails, and raises BenchError at the end."""
    results = _earlier_results(given)
    results.versions |= {target: TARGETS[target].version() for target in (TIDINGS, *peers)}
    reused = {
        name: metrics
        for name, metrics in results.measurements.items()
        if reuse_peers and not name.endswith(f" on {TIDINGS}")
    }
    labs: list[Lab] = []
    outcomes: dict[str, list[Outcome]] = {name: [] for name in cells}
    failures: dict[str, str] = {}
    for _ in range(given.runs):
        labs.append(Lab(given.seconds, given.count, peers, given.timeout))
        labs[-1].measurements |= reused
        for name, cell in cells.items():
            try:
                outcomes[name].append(cell(labs[-1]))
            except BenchError as error:
                failures[name] = str(error)
                print(f"{name} failed: {error}", file=sys.stderr)
            _record(results, name, outcomes[name], failures.get(name), labs)
            if given.save:  # Each time, so that a run that is interrupted is not lost.
                results.write(given.save)
    print(ranking_section({name: results.cells[name] for name in cells if name in results.cells}))
    if failures:
        raise BenchError("".join(f"\n{name} failed: {why}" for name, why in failures.items()))


def _earlier_results(given: argparse.Namespace) -> Results:
    limits = {"seconds": given.seconds, "count": given.count}
    if not given.save or not given.save.exists():
        return Results(limits)
    results = Results.read(given.save)
    if results.limits != limits:
        raise BenchError(f"{given.save} is from a run with {results.limits}; name another file")
    return results


def _record(
    results: Results, name: str, runs: list[Outcome], failure: str | None, labs: list[Lab]
) -> None:
    """A cell is its run with the median ratio, so that its figures belong together."""
    results.cells.pop(name, None)
    results.failures.pop(name, None)
    if failure:
        results.failures[name] = failure
    else:
        results.cells[name] = sorted(runs, key=lambda run: run.ratio)[(len(runs) - 1) // 2]
    for load in labs[-1].measurements:
        taken = [lab.measurements[load] for lab in labs if load in lab.measurements]
        results.measurements[load] = median(taken)
