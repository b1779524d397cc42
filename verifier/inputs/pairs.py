"""A file of pairs: one JSON object a line."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

from verifier.errors import VerifierError
from verifier.inputs.parsing.text import read_text

if TYPE_CHECKING:
    from pyspark.sql import Column, DataFrame

Code: TypeAlias = "Column | Callable[..., DataFrame | Column]"

_TYPES = {"before": str, "after": str, "schema": str, "ansi": bool, "as_predicate": bool, "holes": str}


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
    for key, type in _TYPES.items():
        if key in given and not isinstance(given[key], type):
            raise VerifierError(f'"{key}" must be {"a string" if type is str else "true or false"}.')
        if key in ("before", "after") and key not in given:
            raise VerifierError(f'"{key}" is missing.')
    assume = [given["assume"]] if isinstance(given.get("assume"), str) else given.get("assume", [])
    if not isinstance(assume, list) or not all(isinstance(text, str) for text in assume):
        raise VerifierError('"assume" must be a list of strings.')
    own = {key: given[key] for key in _TYPES if key in given}
    return replace(defaults, id=str(given.get("id", defaults.id)), assume=(*defaults.assume, *assume), **own)
