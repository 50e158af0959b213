"""Runs the comparison with the programs that are already built and installed."""

import dataclasses
import json

from . import report
from .arguments import COMMANDS, Arguments, parse_arguments
from .commands import measure_commands
from .drive import Metrics
from .errors import run_to_the_end
from .measure import Case, measure, median
from .programs import find_command, find_driver
from .ratios import compare, with_share_of_plain
from .servers import TARGETS, TIDINGS
from .workloads import CLIENT_DRIVERS, FEATURES, SECURED_FEATURES, Flags


def _cases(arguments: Arguments, workload: str) -> dict[str, Case]:
    def case(target: str, feature: Flags) -> Case:
        pubsub = arguments.pubsub_flags if TARGETS[target].protocol == "pubsub" else {}
        return Case(target, feature | arguments.common_flags | pubsub)

    if arguments.features:
        features = SECURED_FEATURES if arguments.secured else FEATURES[workload]
        return {name: case(TIDINGS, flags) for name, flags in features.items()}
    cases = {target: case(target, {}) for target in arguments.targets}
    if not arguments.library:
        return cases
    tidings = cases.pop(TIDINGS)
    clients = {
        name: dataclasses.replace(tidings, driver=driver) for name, driver in CLIENT_DRIVERS.items()
    }
    return clients | cases


def _run(arguments: Arguments) -> None:
    # Whatever is missing shows now, not minutes into the comparison.
    versions = {target: TARGETS[target].version() for target in arguments.targets}
    for target in arguments.targets:
        find_driver(TARGETS[target].protocol)
    if arguments.library:
        for driver in CLIENT_DRIVERS.values():
            find_driver(driver)
    if COMMANDS in arguments.workloads or arguments.features:
        find_command()

    runs: dict[str, dict[str, list[Metrics]]] = {}
    medians: dict[str, dict[str, Metrics]] = {}
    for workload in arguments.workloads:
        if workload == COMMANDS:
            lines = int(arguments.common_flags.get("count", 0))
            runs[workload] = measure_commands(lines, arguments.runs, arguments.timeout_seconds)
        else:
            cases = _cases(arguments, workload)
            runs[workload] = measure(workload, cases, arguments.runs, arguments.timeout_seconds)
        medians[workload] = {name: median(results) for name, results in runs[workload].items()}
        if arguments.features:
            medians[workload] = with_share_of_plain(medians[workload])
        if not arguments.json:
            row_heading = "feature" if arguments.features else "target"
            print(report.workload_section(workload, row_heading, medians[workload]), flush=True)

    if arguments.json:
        ratios = {workload: compare(workload, rows) for workload, rows in medians.items()}
        document = {"versions": versions, "medians": medians, "ratios": ratios, "runs": runs}
        print(json.dumps(document, default=dataclasses.asdict))
    elif not arguments.features:
        print(report.versions_section(versions))
        medians.pop(COMMANDS, None)
        if medians and TIDINGS in arguments.targets:
            print(report.summary_section(medians))


def main() -> None:
    arguments = parse_arguments()
    if arguments.list_targets:
        print(*arguments.targets, sep="\n")
        return
    run_to_the_end(lambda: _run(arguments))


if __name__ == "__main__":
    main()
