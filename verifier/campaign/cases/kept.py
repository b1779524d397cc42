"""`--corpus-dir`: the generated cases that took a new branch or gave a new plan shape, one JSON file each."""

from __future__ import annotations

import json
import os
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path
from typing import Any

import cattrs

from verifier.campaign.cases.corpus import Seed
from verifier.errors import VerifierError
from verifier.ir.case import Column, Settings
from verifier.ir.types import DataType
from verifier.strategies.cases import Example
from verifier.strategies.mutation import flattened
from verifier.strategies.terms import Term

FORMAT = 1
_SUFFIX = ".case.json"
_MOST_SHAPES = 20
"""For one rule, of the cases that have only a new plan shape to offer."""


@dataclass(frozen=True)
class KeptCase:
    key: str
    tree: Term
    settings: Settings
    branches: Mapping[str, int]
    """Those that it was the first to take, by the rule's name and the digest of its code."""
    shapes: Mapping[str, int]
    """Or else its plan's outline, by the rule that it was written for."""

    @property
    def rules(self) -> set[str]:
        return {name.partition("@")[0] for name in (*self.branches, *self.shapes)}

    @property
    def seed(self) -> Seed:
        return Seed(self.tree, settings=self.settings)

    @property
    def text(self) -> str:
        branches = {rule: f"{bits:x}" for rule, bits in self.branches.items()}
        facts = {"key": self.key, "settings": self.settings, "branches": branches, "shapes": self.shapes}
        return json.dumps({"format": FORMAT, "sql": self.tree.sql, **facts, "tree": _write_term(self.tree)}) + "\n"


class Keeper:
    def __init__(self, earlier: Sequence[KeptCase]) -> None:
        self.added: list[KeptCase] = []
        self._keys: set[str] = set()
        self._branches: dict[str, int] = defaultdict(int)
        self._shapes: set[tuple[str, int]] = set()
        self._shapes_of: Counter[str] = Counter()
        for case in earlier:
            self._note(case)

    def offer(self, key: str, example: Example, branches: Mapping[str, int], shapes: Mapping[str, int]) -> None:
        new = {rule: fresh for rule, bits in branches.items() if (fresh := bits & ~self._branches[rule])}
        shapes = {r: s for r, s in shapes.items() if (r, s) not in self._shapes and self._shapes_of[r] < _MOST_SHAPES}
        # A variation of a user's query reads the user's tables, which are not ours to keep.
        if example.tree is not None and example.tree.tables and (new or shapes) and key not in self._keys:
            self.added.append(KeptCase(key, flattened(example.tree), example.case.settings, new, {} if new else shapes))
            self._note(self.added[-1])

    def _note(self, case: KeptCase) -> None:
        self._keys.add(case.key)
        for rule, bits in case.branches.items():
            self._branches[rule] |= bits
        self._shapes.update(case.shapes.items())
        self._shapes_of.update(case.shapes.keys())


def files_of(folder: Path | None) -> list[Path]:
    if folder and folder.exists() and not folder.is_dir():
        raise VerifierError(f"--corpus-dir: {folder} is not a folder.")
    return sorted(folder.glob(f"*{_SUFFIX}")) if folder else []


def read(folder: Path | None) -> tuple[KeptCase, ...]:
    return tuple(parse(path.read_text(encoding="utf-8", errors="replace"), path) for path in files_of(folder))


def parse(text: str, source: object) -> KeptCase:
    try:
        content = json.loads(text)
        if content["format"] > FORMAT:
            raise VerifierError(f"{source} has format {content['format']}, which needs a newer catalyst-verifier.")
        branches = {rule: int(bits, 16) for rule, bits in content["branches"].items()}
        settings, shapes = cattrs.structure(content["settings"], Settings), dict(content["shapes"])
        case = KeptCase(f"{int(content['key'], 16):016x}", _read_term(content["tree"]), settings, branches, shapes)
        if case.tree.sql != content["sql"]:
            raise ValueError
    except (ValueError, LookupError, TypeError, AttributeError, ArithmeticError, cattrs.BaseValidationError) as error:
        raise VerifierError(f"{source} is damaged or was edited. Delete it, or give its query to --corpus.") from error
    return case


def write(folder: Path, cases: Iterable[KeptCase]) -> None:
    try:
        folder.mkdir(parents=True, exist_ok=True)
        for case in (case for case in cases if not (folder / f"{case.key}{_SUFFIX}").exists()):
            draft = folder / f"{case.key}.{os.getpid()}.part"
            draft.write_text(case.text, encoding="utf-8")
            draft.replace(folder / f"{case.key}{_SUFFIX}")
    except OSError as error:
        raise VerifierError(f"--corpus-dir: cannot write to {folder}: {error.strerror}.") from error


_CONVERTER = cattrs.Converter(omit_if_default=True)


def _write_term(term: Term) -> dict[str, Any]:
    fields = {
        "args": [_write_term(flattened(arg)) for arg in term.args],
        "column": term.column and _CONVERTER.unstructure(term.column, tuple[str, Column]),
        "nondeterministic": term.is_nondeterministic_call,
        "input": term.is_input,
    }
    # Only these steer the rows toward a query's constants.
    value = {"value": str(term.value)} if type(term.value) in (int, float, Decimal, str) else {}
    own = {"template": term.template, "type": _CONVERTER.unstructure(term.type), **value}
    return own | {name: value for name, value in fields.items() if value}


def _read_term(json: Any) -> Term:
    type = _CONVERTER.structure(json["type"], DataType)
    read: Any = float if type.is_floating else {"string": str, "decimal": Decimal}.get(type.name, int)
    return Term(
        json["template"],
        type,
        tuple(map(_read_term, json.get("args", ()))),
        _CONVERTER.structure(json["column"], tuple[str, Column]) if "column" in json else None,
        read(json["value"]) if "value" in json else None,
        json.get("nondeterministic", False),
        json.get("input", False),
    )
