"""Numbers as people write them, with a point or a comma before the fraction."""

from __future__ import annotations

import re
from collections.abc import Iterable
from decimal import Decimal

_GROUPS = " \u00a0\u202f'’"
_NOTATIONS = {
    mark: re.compile(
        rf"(?P<whole>[-+]?(?:\d*|[1-9]\d{{0,2}}(?P<group>[{other}{_GROUPS}])\d{{3}}(?:(?P=group)\d{{3}})*))"
        rf"(?:[{mark}](?P<fraction>\d*))?(?P<exponent>[eE][-+]?\d{{1,4}})?",
        re.ASCII,
    )
    for mark, other in (".,", ",.")
}
PLAIN = "plain"
"""In place of a decimal mark: a point comes before a fraction, and what a comma means is not known."""
NOT_FINITE = re.compile(r"(?i)nan|[-+]?inf(inity)?")


def readings(text: str) -> dict[str, Decimal]:
    """Its value under each decimal mark with which it is a number."""
    found = {}
    for mark, notation in _NOTATIONS.items():
        if parts := notation.fullmatch(text.replace("−", "-")):
            whole, fraction = parts["whole"].replace(parts["group"] or " ", ""), parts["fraction"] or ""
            if whole.strip("+-") or fraction:
                found[mark] = Decimal(f"{whole}.{fraction}{parts['exponent'] or ''}")
    return found


def decimal_mark(cells: Iterable[str], delimiter: str) -> str:
    """That of a file, or nothing if it shows both or neither."""
    shown = {
        mark for cell in cells if ("." in cell or "," in cell) and len(marks := readings(cell)) == 1 for mark in marks
    }
    if delimiter == "," and "," not in shown:
        # Such a file has no point between thousands. A quoted 1,234 in it may still be either.
        return "." if shown else PLAIN
    return shown.pop() if len(shown) == 1 else ""


def own_readings(text: str, mark: str) -> dict[str, Decimal]:
    """Those that are left in a file with this decimal mark."""
    found = readings(text)
    if mark == PLAIN:
        mark = "" if "," in text else "."
    return {mark: found[mark]} if mark in found else found
