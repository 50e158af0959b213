"""One HTTP request to a server of the comparison."""

import contextlib
import http.client
import json
from typing import Any

from .errors import BenchError
from .servers import HOST

_PATIENCE_SECONDS = 120


def call(port: int, method: str, path: str, body: object = None) -> Any:
    """Sends and returns JSON. Raises BenchError unless the answer is a success."""
    connection = http.client.HTTPConnection(HOST, port, timeout=_PATIENCE_SECONDS)
    with contextlib.closing(connection):
        if body is None:
            connection.request(method, path)
        else:
            connection.request(method, path, json.dumps(body), {"Content-Type": "application/json"})
        response = connection.getresponse()
        answer = response.read()
    if response.status >= http.HTTPStatus.MULTIPLE_CHOICES:
        raise BenchError(f"{method} {path} gave {response.status}: {answer[:300]!r}")
    return json.loads(answer or "null")
