"""`--allow`: the changes that are intended."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import replace
from difflib import get_close_matches

from verifier.commands.diff.edits import unaccepted
from verifier.commands.model_result import ModelResult, ModelStatus
from verifier.errors import VerifierError
from verifier.inputs.parsing.names import dotted
from verifier.inputs.project.model import Model
from verifier.inputs.sameness import Sameness


class Allowance:
    def __init__(self, arguments: Sequence[str], models: Collection[Model], sameness: Sameness) -> None:
        self._sameness = sameness
        self._names: defaultdict[str, set[str]] = defaultdict(set)
        self._exact = {model.name.lower(): model.name for model in models}
        for model in models:
            for spelling in (dotted(model.table), model.table[-1], model.path):
                self._names[spelling.lower()].add(model.name)
        self._given = {self._parsed(argument): argument for argument in arguments}
        self._used: set[tuple[str, str | None]] = set()

    def _model(self, text: str) -> str | None:
        found = [self._exact[text.lower()]] if text.lower() in self._exact else sorted(self._names[text.lower()])
        if len(found) > 1:
            raise VerifierError(f"--allow {text} could be {' or '.join(found)}. Say which.")
        return next(iter(found), None)

    def _parsed(self, argument: str) -> tuple[str, str | None]:
        start, _, column = argument.rpartition(".")
        if whole := self._model(argument):
            return whole, None
        if column and (model := self._model(start)):
            return model, column.strip("`").lower()
        near = get_close_matches((start or argument).lower(), self._exact, n=1)
        raise VerifierError(
            f"--allow {argument}: there is no such model." + "".join(f" Did you mean {n}?" for n in near)
        )

    def covers(self, model: str, column: str) -> bool:
        return not self._given.keys().isdisjoint([(model, None), (model, column.lower())])

    def applied(self, result: ModelResult) -> ModelResult:
        if result.status not in (ModelStatus.CHANGED, ModelStatus.REMOVED, ModelStatus.UNKNOWN):
            return result
        if (result.name, None) in self._given:
            self._used.add((result.name, None))
            return replace(result, allowed=True)
        if result.status is ModelStatus.REMOVED:
            return result
        shown, undecided = (
            [(result.name, c.lower()) for c in found]
            for found in (unaccepted(result, self._sameness), result.undecided)
        )
        self._used.update(shown, undecided)
        is_whole = result.rows_differ or (result.reordered and not self._sameness.by_name)
        is_open = bool(result.reason) and not (result.verdict and all(column in self._given for column in undecided))
        listed = shown if result.status is ModelStatus.CHANGED else undecided * (not is_open)
        allowed = bool(listed) and not is_whole and all(column in self._given for column in listed)
        return replace(result, allowed=allowed, is_open=is_open and not result.rows_differ)

    def unused(self) -> list[str]:
        unused = (argument for key, argument in self._given.items() if key not in self._used)
        return [f"--allow {argument} accepts nothing that differs." for argument in unused]
