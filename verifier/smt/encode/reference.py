"""Writes docs/operators.md from the operator table: `python -m verifier.smt.encode.reference`."""

from __future__ import annotations

from verifier.smt.encode.operators import FAMILIES
from verifier.smt.encode.table import OPERATORS, Operator

_INTRODUCTION = """# What is modelled

Generated from the operator table by `make docs`. Each operator is exact in the legacy, ANSI and try modes, order of
evaluation and errors included, except as noted. Every spelling below is compared with Spark's interpreter in the tests.
Any other function is [an unknown one](proofs.md#unknown-functions).
"""
_MOST_SPELLINGS = 4


def _row(entry: Operator) -> str:
    spellings = {form.template.partition(" AS ")[0][:24]: form.sql(*"abcde") for form in reversed(entry.forms)}
    shown = [f"`{sql.replace('|', chr(92) + '|')}`" for sql in reversed(spellings.values())][:_MOST_SPELLINGS]
    types = dict.fromkeys(
        form.args[-1 if entry.op in ("If", "CaseWhen") else 0].name.upper() for form in entry.forms if form.args
    )
    return f"| {entry.op} | {', '.join(shown)} | {', '.join(types)} | {entry.limits} |"


def page() -> str:
    sections = [_INTRODUCTION]
    for family in FAMILIES:
        rows = sorted(_row(entry) for entry in OPERATORS.values() if entry.encode.__module__ == family.__name__)
        head = ["| Class | Written as | Tested on | Left open |", "|---|---|---|---|"]
        sections.append("\n".join([f"## {family.__name__.rpartition('.')[2].capitalize()}", "", *head, *rows, ""]))
    return "\n".join(sections)


if __name__ == "__main__":
    print(page(), end="")
