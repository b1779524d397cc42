"""A file of pairs: one JSON object a line."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

from verifier.errors import VerifierError
from verifier.inputs.parsing.text import read_text
from verifier.inputs.sameness import Sameness

if TYPE_CHECKING:
    from pyspark.sql import Column, DataFrame

Code: TypeAlias = "Column | Callable[..., DataFrame | Column]"

_TYPES = {"before": str, "after": str, "schema": str, "ansi": bool, "as_predicate": bool, "holes": str}
_SWITCHES = dict.fromkeys(("by_name", "allow_new_columns", "ignore_types"), bool)


@dataclass(frozen=True)
class Pair:
    id: str
    before: str | Code
    after: str | Code
    schema: str | None = None
    ansi: bool | None = None
    as_predicate: bool = False
    origin: str = ""
    """The file and line, for messages."""
    holes: str | None = None
    assume: tuple[str, ...] = ()
    sameness: Sameness = field(default_factory=Sameness)


def read_pairs(path: Path, defaults: Pair) -> Iterator[Pair | VerifierError]:
    """A bad line comes as an error in its place."""
    for number, line in enumerate(read_text(path).split("\n"), 1):
        if line.strip() and not line.lstrip().startswith(("#", "//", "--")):
            origin = f"{path}, line {number}"
            try:
                yield replace(_pair(line, replace(defaults, id=f"line {number}")), origin=origin)
            except VerifierError as error:
                yield VerifierError(f"{origin}: {error}")


def _pair(line: str, defaults: Pair) -> Pair:
    try:
        content = json.loads(line.strip().lstrip("\ufeff"), strict=False)
    except json.JSONDecodeError as error:
        raise VerifierError(
            f"this is not JSON ({error.msg}, column {error.colno}). Each line holds one object."
        ) from error
    except RecursionError as error:
        raise VerifierError("this JSON is nested too deeply.") from error
    if not isinstance(content, dict):
        raise VerifierError('each line holds one object, such as {"id": "p1", "before": "...", "after": "..."}.')
    given = {key.strip().lower(): value for key, value in content.items() if value is not None}
    for key, type in (_TYPES | _SWITCHES).items():
        if key in given and not isinstance(given[key], type):
            raise VerifierError(f'"{key}" must be {"a string" if type is str else "true or false"}.')
        if key in ("before", "after") and key not in given:
            raise VerifierError(f'"{key}" is missing.')
    own = {key: given[key] for key in _TYPES if key in given}
    sameness = replace(
        defaults.sameness,
        ignore_columns=(*defaults.sameness.ignore_columns, *_strings(given, "ignore_columns")),
        **{key: given[key] for key in (*_SWITCHES, "tolerance") if key in given},
    )
    assume = (*defaults.assume, *_strings(given, "assume"))
    return replace(defaults, id=str(given.get("id", defaults.id)), assume=assume, sameness=sameness, **own)


def _strings(given: Mapping[str, object], key: str) -> list[str]:
    """One may stand by itself."""
    value = given.get(key, [])
    found = [value] if isinstance(value, str) else value
    if not isinstance(found, list) or not all(isinstance(text, str) for text in found):
        raise VerifierError(f'"{key}" must be a list of strings.')
    return found
