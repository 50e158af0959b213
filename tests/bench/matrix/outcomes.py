"""What a cell comes to, and how cells are ranked, shown and saved."""

import dataclasses
import json
from collections.abc import Iterable
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from pathlib import Path

from .. import report
from ..drive import Metrics
from ..errors import BenchError

RATE = "msg/s"


@dataclass(frozen=True)
class Outcome:
    ours: float
    reference: float
    against: str  # What the reference is of.
    unit: str  # But for a RATE, less is better.
    target: float | None  # The least ratio.
    note: str = ""
    met_otherwise: bool = False  # The note says how.

    @property
    def ratio(self) -> float:
        """Above 1, the cell is better than its reference."""
        return self.ours / self.reference if self.unit == RATE else self.reference / self.ours

    @property
    def missed(self) -> bool:
        return self.target is not None and self.ratio < self.target and not self.met_otherwise


@dataclass
class Results:
    limits: dict[str, float | None]  # Figures from different ones do not belong together.
    versions: dict[str, str] = field(default_factory=dict)
    cells: dict[str, Outcome] = field(default_factory=dict)
    failures: dict[str, str] = field(default_factory=dict)  # By cell.
    measurements: dict[str, Metrics] = field(default_factory=dict)

    @staticmethod
    def read(path: Path) -> "Results":
        try:
            saved = json.loads(path.read_bytes())
            saved["cells"] = {name: Outcome(**cell) for name, cell in saved["cells"].items()}
            return Results(**saved)
        except (OSError, ValueError, KeyError, TypeError, AttributeError) as error:
            raise BenchError(f"{path} is no file of saved results: {error}") from None

    def write(self, path: Path) -> None:
        draft = path.with_name(f"{path.name}.part")
        try:
            draft.write_text(json.dumps(dataclasses.asdict(self), indent=1) + "\n")
            draft.replace(path)
        except OSError as error:
            raise BenchError(f"cannot save the results: {error}") from None


def chosen(names: Iterable[str], patterns: str) -> list[str]:
    """The names that match one of the shell patterns, which are separated by commas."""
    names, wanted = list(names), patterns.split(",")
    for pattern in wanted:
        if not any(fnmatchcase(name, pattern) for name in names):
            raise BenchError(f"no cell matches {pattern!r}; there are {', '.join(names)}")
    return [name for name in names if any(fnmatchcase(name, pattern) for pattern in wanted)]


def ranked(cells: dict[str, Outcome]) -> list[tuple[str, Outcome]]:
    """Those that miss their target, then the others. In each part, the furthest behind is first."""
    return sorted(cells.items(), key=lambda cell: (not cell[1].missed, cell[1].ratio))


def ranking_section(cells: dict[str, Outcome]) -> str:
    def figure(value: float) -> str:
        return f"{value:,.0f}" if value >= 1000 else f"{value:.3g}"

    rows = [
        [
            name,
            f"{cell.ratio:.2f}x",
            "" if cell.target is None else f"{cell.target:.3g}x",
            "" if cell.target is None else report.yes_or_no(not cell.missed),
            figure(cell.ours),
            figure(cell.reference),
            cell.unit,
            cell.against,
        ]
        for name, cell in ranked(cells)
    ]
    headings = ["cell", "ratio", "target", "met", "ours", "reference", "unit", "against"]
    notes = [f"- {name}: {cell.note}\n" for name, cell in ranked(cells) if cell.note]
    title = "Cells, worst first: above 1x, the cell is better than its reference"
    return report.section(title, headings, rows) + "\n" + "".join(notes)
