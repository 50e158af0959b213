"""Writes results as Markdown."""

from typing import NamedTuple

from .drive import Metrics
from .ratios import compare, contenders
from .servers import TARGETS


class _Column(NamedTuple):
    heading: str
    number_format: str


_COLUMNS = {
    "msg_s": _Column("msg/s", ",.0f"),
    "msg_cpu_s": _Column("msg per CPU second", ",.0f"),
    "share": _Column("share of plain", ".0%"),
    "p50_ms": _Column("p50 ms", ".3f"),
    "p99_ms": _Column("p99 ms", ".3f"),
    "p999_ms": _Column("p99.9 ms", ".3f"),
    "publish_msg_s": _Column("fill msg/s", ",.0f"),
    "restart_s": _Column("restart s", ".3f"),
    "server_us": _Column("server µs/msg", ".2f"),
    "database_us": _Column("database µs/msg", ".2f"),
    "objects_us": _Column("S3 server µs/msg", ".2f"),
    "client_us": _Column("client µs/msg", ".2f"),
    "commits_s": _Column("commits/s", ",.0f"),
    "msg_commit": _Column("msg/commit", ",.1f"),
    "wal_kb_s": _Column("WAL kB/s", ",.1f"),
    "server_cores": _Column("broker cores", ".4f"),
    "database_cores": _Column("database cores", ".4f"),
    "connections": _Column("connections", ",.0f"),
    "wal_per_byte": _Column("WAL per payload byte", ".2f"),
    "idle_rss_mib": _Column("idle RSS MiB", ",.0f"),
    "backlog_rss_mib": _Column("backlog RSS MiB", ",.0f"),
    "peak_rss_mib": _Column("peak RSS MiB", ",.0f"),
    "messages": _Column("messages", ",.0f"),
    "duplicates": _Column("duplicates", ",.0f"),
}

_NOT_MEASURED = "-"


def workload_section(workload: str, row_heading: str, medians: dict[str, Metrics]) -> str:
    shown = [metric for metric in _COLUMNS if any(metric in row for row in medians.values())]
    return section(
        workload,
        [row_heading, *(_COLUMNS[metric].heading for metric in shown)],
        [[name, *(_cell(row, metric) for metric in shown)] for name, row in medians.items()],
    )


def versions_section(versions: dict[str, str]) -> str:
    return section(
        "Versions",
        ["target", "version", "syncs before it confirms"],
        [[name, version, yes_or_no(TARGETS[name].syncs)] for name, version in versions.items()],
    )


def summary_section(medians_by_workload: dict[str, dict[str, Metrics]]) -> str:
    ours, rivals = contenders(next(iter(medians_by_workload.values())))
    rows = []
    for workload, medians in medians_by_workload.items():
        for metric, ratios in compare(workload, medians).items():
            cells = {rival: f"{r.times_better:.2f}x ({r.peer})" for rival, r in ratios.items()}
            rows.append(
                [
                    f"{workload}, {_COLUMNS[metric].heading}",
                    _cell(medians[ours], metric),
                    *(cells.get(rival, _NOT_MEASURED) for rival in rivals),
                    _cell(medians[ours], "idle_rss_mib"),
                    _cell(medians[ours], "peak_rss_mib"),
                ]
            )
    headings = ["measure", ours, *(f"to the {rival}" for rival in rivals)]
    headings += [_COLUMNS["idle_rss_mib"].heading, _COLUMNS["peak_rss_mib"].heading]
    return section("Summary: above 1x, Tidings is ahead", headings, rows)


def yes_or_no(holds: bool) -> str:
    return "yes" if holds else "no"


def _cell(metrics: Metrics, metric: str) -> str:
    if metric not in metrics:
        return _NOT_MEASURED
    return format(metrics[metric], _COLUMNS[metric].number_format)


def section(title: str, headings: list[str], rows: list[list[str]]) -> str:
    """A titled table, padded to read well as text. The first column is flush left."""
    widths = [max(map(len, column)) for column in zip(headings, *rows, strict=True)]
    rule = ["-" * widths[0], *("-" * (width - 1) + ":" for width in widths[1:])]

    def line(cells: list[str]) -> str:
        padded = [cells[0].ljust(widths[0]), *map(str.rjust, cells[1:], widths[1:])]
        return f"| {' | '.join(padded)} |\n"

    return f"### {title}\n\n" + "".join(map(line, [headings, rule, *rows]))
