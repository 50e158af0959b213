"""Measures every feature through every interface, and many shapes of load, and ranks the cells."""

import argparse

from ..arguments import any_of, list_of
from ..drive import NODE
from ..errors import run_to_the_end
from ..servers import TARGETS, TIDINGS
from ..stores import POSTGRES
from . import runner
from .cells import CELLS
from .outcomes import chosen

_PEERS = [name for name in TARGETS if name != TIDINGS]


def _run(given: argparse.Namespace) -> None:
    cells = {name: CELLS[name] for name in chosen(CELLS, given.cells)}
    if given.list_cells:
        print(*cells, sep="\n")
    elif given.list_targets:
        print(TIDINGS, POSTGRES, NODE, *given.peers, sep="\n")
    else:
        runner.run_cells(cells, given, given.peers, given.reuse_peers)


def main() -> None:
    parser = argparse.ArgumentParser(
        "scripts/compare matrix",
        description=__doc__,
        allow_abbrev=False,  # scripts/compare looks for --list-cells by its full name.
        epilog="A whole run takes about 16 minutes. It fails if a cell cannot be measured, but not "
        "for a missed target. `scripts/compare chart` draws saved results.",
    )
    add = parser.add_argument
    add("--cells", default="*", metavar="A,B", help="names or patterns, such as '*/node,shape/*'")
    add("--list-cells", action="store_true", help="print the chosen cells and exit")
    add("--peers", type=list_of(_PEERS), default=_PEERS, metavar="A,B", help=any_of(_PEERS))
    add("--reuse-peers", action="store_true", help="take peers' figures from the file of --save")
    runner.add_flags(parser, timeout=180)
    given = parser.parse_args()
    if given.reuse_peers and not given.save:
        parser.error("--reuse-peers needs --save")
    run_to_the_end(lambda: _run(given))


if __name__ == "__main__":
    main()
