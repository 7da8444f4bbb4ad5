"""How far one gets on a graph without learning, and whether that points to a leak."""

from benchmark.audit.leaks import likely_leaks

__all__ = ["likely_leaks"]
