"""The error that ends a comparison with a plain message."""


class BenchError(Exception):
    """A program is missing, or a server or a run failed."""
