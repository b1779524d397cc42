"""Looks for inputs that take a call down a new path: a new branch of its own code, or a new kind of answer."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from random import Random

from verifier.commands.audit.calls import Input, distinct
from verifier.commands.audit.effort import Extent
from verifier.commands.audit.inputs import Inputs
from verifier.commands.audit.observations import Observations
from verifier.commands.audit.probes.answers import Answer, on_columns
from verifier.commands.audit.runner import Runner
from verifier.ir.values import Value


@dataclass(frozen=True)
class Searched:
    answers: list[Answer]
    notable: list[Answer]
    """The first of each path. The example's leads."""

    def some(self, count: int, random: Random) -> list[Answer]:
        """The notable ones, and then any."""
        rest = random.sample(self.answers, min(count, len(self.answers)))
        return list({id(answer): answer for answer in (*self.notable[: count * 2 // 3], *rest)}.values())[:count]


class Search:
    def __init__(self, runner: Runner, random: Random, *, small: bool) -> None:
        self._runner, self._random = runner, random
        self._inputs = Inputs(
            runner.call, random, runner.coverage.code.constants if runner.coverage else (), small=small
        )
        self._kinds: set[object] = set()

    def run(self, extent: Extent, seen: Observations) -> Searched:
        searched = Searched([], [])
        self._try(self._inputs.first(extent.first, extent.pairs, large=extent.rounds > 0), searched, seen)
        dry = 0
        for _ in range(extent.rounds * self._inputs.can_vary):
            known, parents = len(searched.notable), [answer.input for answer in searched.notable]
            self._try(
                [self._inputs.changed(self._random.choice(parents)) for _ in range(extent.each_round)], searched, seen
            )
            dry = 0 if len(searched.notable) > known else dry + 1
            if dry >= extent.patience:
                break
        return searched

    def _try(self, inputs: Sequence[Input], searched: Searched, seen: Observations) -> None:
        coverage = self._runner.coverage
        if coverage:
            coverage.novel.clear()
        # A call with no column still meets a second row.
        answers = on_columns(self._runner, distinct(inputs) * (1 if self._runner.call.columns else 2), seen)
        novel = {repr(input) for input in coverage.novel} if coverage else set()
        for answer in answers:
            kind = tuple(_kind_of(answer))
            if kind not in self._kinds or (novel and repr(answer.input) in novel):
                searched.notable.append(answer)
            self._kinds.add(kind)
        searched.answers.extend(answers)


def _kind_of(answer: Answer) -> list[object]:
    def kind(cell: Value) -> object:
        return cell if cell is None or isinstance(cell, bool) else "some" if cell else "empty"

    return [
        (o.error.name, o.error.thrower) if o.error else tuple(kind(row[0]) for row in o.rows[:2])
        for _, o in answer.by_backend
    ]
