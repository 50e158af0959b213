"""What the Node driver and the command publish for the Pub/Sub driver's flags. It is all text."""

import json

from .workloads import Flags

_RECORD_FIELDS = 20
_FIELD_VALUES = ("item-0123456789a", 1_700_000_000_000, 1000, 100.25, True)


def attributes(flags: Flags) -> dict[str, str]:
    plain = {f"attr{i}": f"value-1{i:09}" for i in range(int(flags.get("attrs", 0)))}
    return plain | ({"kind": "order"} if flags.get("filter") else {})


def wrapping(flags: Flags) -> tuple[str, str]:
    """What goes before and after a payload. With records, it makes one that fits their schema."""
    if "records" not in flags:
        return "", ""
    record = {f"field{i + 1}": _FIELD_VALUES[i % len(_FIELD_VALUES)] for i in range(_RECORD_FIELDS)}
    opening, ending = json.dumps(record | {"field1": "?"}, separators=(",", ":")).split("?")
    return opening, ending
