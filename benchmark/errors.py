"""Errors that a user can mend. The command line prints them without a traceback."""

from collections.abc import Iterable
from difflib import get_close_matches


class BenchmarkError(Exception):
    """Bad input. The message names the cause and the mend, in a line or two."""


class UnsupportedError(BenchmarkError):
    """A method cannot apply to this task. Its run is skipped, not failed."""


def unknown(kind: str, name: str, known: Iterable[str]) -> BenchmarkError:
    """The error for a name that is not among `known`, with the nearest one that is."""
    choices = sorted(known)
    nearest = get_close_matches(name.lower(), choices, n=1)
    hint = f"Did you mean {nearest[0]!r}?" if nearest else f"Choose from: {', '.join(choices)}."
    return BenchmarkError(f"Unknown {kind} {name!r}. {hint}")


def describe(error: BaseException) -> str:
    """One line on what went wrong."""
    message = " ".join(str(error).split())
    return message if isinstance(error, BenchmarkError) else f"{type(error).__name__}: {message}"
