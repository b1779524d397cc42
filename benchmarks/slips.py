"""One slip in a query's text, of the kinds that people make. It knows tokens, and nothing of the prover."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from datetime import date, timedelta
from random import Random

_TOKEN = re.compile(r"'[^']*'|`[^`]*`|\"[^\"]*\"|\d+\.\d+|\w+|<>|!=|<=|>=|\|\||\S")
_COMPARISONS = {"<": "<=", "<=": "<", ">": ">=", ">=": ">", "=": "<=", "<>": "=", "!=": "="}
_ENDS_A_CONJUNCT = {"and", "or", "group", "order", "having", "limit", "union", "intersect", "except", "then", "where"}
_JOIN_WORDS = {"left", "right", "full", "inner", "cross", "outer", "join"}

_Edit = tuple[int, int, str]
"""The tokens from the first number up to the second give way to the text."""


def slipped(sql: str, random: Random) -> tuple[str, str]:
    """The kind of slip, and the query with it. Each kind that the query has room for is as likely."""
    tokens = list(_TOKEN.finditer(sql))
    words = [token[0] if token[0].startswith("'") else token[0].lower() for token in tokens]
    edits = {kind: found for kind, find in _KINDS.items() if (found := list(find(words)))}
    kind = random.choice(sorted(edits))
    start, stop, text = random.choice(edits[kind])
    return kind, f"{sql[: tokens[start].start()]}{text}{sql[tokens[stop - 1].end() :]}"


def _comparisons(words: list[str]) -> Iterator[_Edit]:
    return ((i, i + 1, _COMPARISONS[word]) for i, word in enumerate(words) if word in _COMPARISONS)


def _constants(words: list[str]) -> Iterator[_Edit]:
    for i, word in enumerate(words):
        is_in_a_type = "decimal" in words[max(i - 4, 0) : i]
        if re.fullmatch(r"'\d{4}-\d+-\d+'", word):
            yield i, i + 1, f"'{date(*map(int, word[1:-1].split('-'))) + timedelta(days=1)}'"
        elif re.fullmatch(r"'?[\d.]*\d'?", word) and not is_in_a_type and not _is_ordinal(words, i):
            yield i, i + 1, re.sub(r"\d+(?='?$)", lambda digits: str(int(digits[0]) + 1).zfill(len(digits[0])), word)
        elif word.startswith("'"):
            yield i, i + 1, f"'x{word[1:]}"


def _is_ordinal(words: list[str], position: int) -> bool:
    earlier = (word for word in reversed(words[:position]) if word != "," and not word.isdigit())
    return next(earlier, "") == "by"


def _conjuncts(words: list[str]) -> Iterator[_Edit]:
    bounds = {_next_at_depth(words, i, {"and"}) for i, word in enumerate(words) if word == "between"}
    for start in (i for i, word in enumerate(words) if word == "and" and i not in bounds):
        stop = _next_at_depth(words, start, _ENDS_A_CONJUNCT | _JOIN_WORDS | {","})
        while stop in bounds:
            stop = _next_at_depth(words, stop, _ENDS_A_CONJUNCT | _JOIN_WORDS | {","})
        yield start, stop, ""


def _next_at_depth(words: list[str], start: int, wanted: set[str]) -> int:
    """The first of these words after `start`, or else the end of the parentheses that it is in."""
    depth = 0
    for i in range(start + 1, len(words)):
        depth += (words[i] in ("(", "case")) - (words[i] in (")", "end"))
        if depth < 0 or (depth == 0 and words[i] in wanted):
            return i
    return len(words)


def _join_types(words: list[str]) -> Iterator[_Edit]:
    for stop in (i + 1 for i, word in enumerate(words) if word == "join"):
        start = stop - 1
        while words[start - 1] in _JOIN_WORDS:
            start -= 1
        yield start, stop, "join" if {"left", "right", "full"} & {*words[start:stop]} else "left join"


def _distincts(words: list[str]) -> Iterator[_Edit]:
    for i, word in enumerate(words):
        if word == "distinct":
            yield i, i + 1, ""
        elif word in ("count", "sum", "avg") and words[i + 1] == "(" and words[i + 2] not in ("*", "distinct"):
            # Spark has no DISTINCT in a window function.
            is_window = "over" in words[_next_at_depth(words, i + 1, set()) + 1 :][:1]
            yield from [(i + 1, i + 2, "(distinct ")] * (not is_window)


_KINDS: dict[str, Callable[[list[str]], Iterator[_Edit]]] = {
    "comparison": _comparisons,
    "constant": _constants,
    "dropped conjunct": _conjuncts,
    "join type": _join_types,
    "distinct": _distincts,
}
