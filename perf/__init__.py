"""Speed, measured beside the peers. `python -m perf` runs it all; see docs/performance.md."""
