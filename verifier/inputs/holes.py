"""What `--holes` declares and `--assume` says."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

from verifier.errors import VerifierError
from verifier.inputs.parsing.names import unquoted
from verifier.inputs.parsing.text import statements, tokens

_TYPE_VARIABLES = ("T", "U")


@dataclass(frozen=True)
class Hole:
    """Its types are SQL, in which T and U may stand."""

    name: str
    result: str
    parameters: tuple[str, ...] = ()


class Property(StrEnum):
    """Weakest first: a rule's author would sooner test for these than for the later ones."""

    DETERMINISTIC = "deterministic"
    NEVER_RAISES = "never_raises"
    NOT_NULL = "not_null"
    FOLDABLE = "foldable"


class Guard(NamedTuple):
    property: Property
    hole: str

    def __str__(self) -> str:
        return f"{self.property}({self.hole})"


Guards = frozenset[Guard]


def is_deterministic(hole: str, guards: Guards) -> bool:
    return any(Guard(property, hole) in guards for property in (Property.DETERMINISTIC, Property.FOLDABLE))


def read_holes(text: str | None) -> dict[str, Hole]:
    """By name in lower case."""
    holes: dict[str, Hole] = {}
    for part in _split(text, "<", ">") if text and text.strip() else ():
        found = re.fullmatch(
            r"(`?)([A-Za-z_]\w*)\1\b\s*(?:\((.*?)\)\s*(?=[:A-Za-z]))?:?\s*([A-Za-z].*)", part, re.DOTALL
        )
        if not found:
            raise VerifierError(f"A hole is a name and a type, as `x INT`, `x T` or `p(INT) BOOLEAN`. Not `{part}`.")
        name, parameters, result = found[2].lower(), found[3], found[4]
        if name in holes:
            raise VerifierError(f"The hole {name} is declared twice.")
        if parameters is not None and not parameters.strip():
            raise VerifierError(f"The hole {name} takes no argument, so write it without parentheses.")
        holes[name] = Hole(name, result, tuple(_split(parameters, "<", ">")) if parameters else ())
    return holes


def _split(text: str, opening: str = "(", closing: str = ")") -> list[str]:
    """At the commas outside all brackets."""
    parts, start, depth = list[str](), 0, 0
    for token in tokens(text):
        depth += (token[0] in ("(", opening)) - (token[0] in (")", closing))
        if token[0] == "," and depth == 0:
            parts, start = [*parts, text[start : token.start()]], token.end()
    return [part.strip() for part in (*parts, text[start:])]


def _variables(type: str) -> Iterator[re.Match[str]]:
    """A field may be named `t` too, but a type follows that."""
    found = list(tokens(type))
    for token, following in zip(found, [*(t[0].upper() for t in found[1:]), ","], strict=False):
        if token[0].upper() in _TYPE_VARIABLES and following in (",", ">", "NOT", "COMMENT"):
            yield token


def variables_in(type: str) -> set[str]:
    return {token[0].upper() for token in _variables(type)}


def with_types(type: str, types: Mapping[str, str]) -> str:
    for token in reversed(list(_variables(type))):
        type = type[: token.start()] + types[token[0].upper()] + type[token.end() :]
    return type


class Condition(NamedTuple):
    """It is true on every row, and raises on none."""

    sql: str
    text: str
    """As the user wrote it."""


def read_assumptions(texts: Sequence[str], holes: Mapping[str, Hole]) -> tuple[Guards, list[Condition]]:
    read = [item for text in texts for item in _assumption(text, holes)]
    return frozenset(g for g in read if isinstance(g, Guard)), [c for c in read if isinstance(c, Condition)]


def _assumption(text: str, holes: Mapping[str, Hole]) -> Iterator[Guard | Condition]:
    parts = statements(text)
    if len(parts) != 1:
        raise VerifierError(f"An assumption is one condition, not `{text}`.")
    sql = parts[0].sql
    pattern = rf"({'|'.join(Property)})\s*\((.*)\)"
    conjuncts = [re.fullmatch(pattern, part, re.I | re.DOTALL) for part in re.split(r"(?i)(?<=\))\s*AND\s+", sql)]
    for found in (conjuncts, [re.fullmatch(pattern, sql, re.I | re.DOTALL)]):
        if len(calls := [call for call in found if call and _is_balanced(call[2])]) == len(found):
            for call in calls:
                yield from _about(Property(call[1].lower()), _split(call[2]), text, holes)
            return
    yield Condition(sql, text)


def _about(
    property: Property, subjects: Sequence[str], text: str, holes: Mapping[str, Hole]
) -> Iterator[Guard | Condition]:
    for subject in subjects:
        hole = holes.get(unquoted(subject).lower())
        if hole and hole.parameters and property is Property.FOLDABLE:
            raise VerifierError(f"{hole.name} takes arguments, so it is no constant.")
        if hole:
            yield Guard(property, hole.name)
        elif property is Property.NOT_NULL:
            yield Condition(f"({subject}) IS NOT NULL", text)
        elif property is Property.NEVER_RAISES:
            yield Condition(f"({subject}) IS NULL OR true", text)
        else:
            raise VerifierError(f"In the assumption `{text}`: {subject or 'this'} is not the name of a hole.")


def _is_balanced(text: str) -> bool:
    depth = 0
    return all((depth := depth + (token[0] == "(") - (token[0] == ")")) >= 0 for token in tokens(text)) and depth == 0
