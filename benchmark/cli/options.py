"""Options that several commands share."""

from collections.abc import Sequence

from benchmark.errors import BenchmarkError


def parse_settings(assignments: Sequence[str] | None) -> dict[str, str | list[str]]:
    """`NAME=VALUE` words. A value with commas is a sweep."""
    settings: dict[str, str | list[str]] = {}
    for assignment in assignments or ():
        name, equals, value = assignment.partition("=")
        if not (name and equals and value):
            raise BenchmarkError(f"--set takes NAME=VALUE, as in epochs=50, not {assignment!r}.")
        settings[name] = value.split(",") if "," in value else value
    return settings
