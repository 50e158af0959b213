"""Compares Tidings with other brokers. docs/performance.md describes the method."""
