"""Keeping users' text as text in the formats that we write."""

import re
from typing import TypeVar

T = TypeVar("T")

FORMULA_START = re.compile(r"\s*[=+\-@]|[\t\r]")
LATEX = {
    **{character: f"\\{character}" for character in "&%$#_{}"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    # After a row's end, a bare bracket or star would be read as an option of that command.
    "[": "{[}",
    "]": "{]}",
    "*": "{*}",
    "±": r"$\pm$",
}


def for_spreadsheet(value: T) -> T | str:
    """Text that a spreadsheet would run as a formula gets a leading apostrophe."""
    return f"'{value}" if isinstance(value, str) and FORMULA_START.match(value) else value


def for_markdown(text: str) -> str:
    return re.sub(r"[\\`*\[\]<>|&~#$]|(?<!\w)_|_(?!\w)|:(?=//)", r"\\\g<0>", one_line(text))


def for_latex(text: str) -> str:
    return one_line(text).translate(str.maketrans(LATEX))


def one_line(text: str) -> str:
    """Also without the control characters that would steer a terminal."""
    return re.sub(r"[\s\x00-\x1f\x7f-\x9f]+", " ", text).strip()
