"""The lines that one function has failed, and which later observations they explain."""

from __future__ import annotations

from collections.abc import Iterator

from verifier.commands.audit.observations import Observation, Observations
from verifier.ir.case import ANSI
from verifier.triage.finding import ChecklistLine as Line
from verifier.triage.finding import Confirmation, Finding

_BY_REAL_JOBS = (Line.PARQUET, Line.DISTINCT_FILTER, Line.WINDOW)
_SPOIL_JOBS = (Line.STATE, Line.COPIES, Line.BUFFER, Line.MERGE, Line.TYPE, Line.NULLABLE, Line.BACKENDS)
"""A job meets whatever else is wrong with a function."""
_FAILED_BY_ONE_BACKEND = (Line.NULL_INTOLERANCE, Line.NULLABLE, Line.ERRORS, Line.TYPE)
"""A fault in one backend alone can fail these lines, and then makes the backends differ too."""
JUDGED_LAST = (Line.NULL_INTOLERANCE, Line.BACKENDS, Line.FOLDING, Line.ARGUMENTS, *_BY_REAL_JOBS)
"""In this order, since an earlier line may explain each."""


class Failures:
    def __init__(self, seen: Observations) -> None:
        self._seen = seen
        self._confirmed: dict[Line, list[tuple[Observation, Finding]]] = {}
        self._backends: dict[tuple[Line, str | None], dict[object, set[str]]] = {}

    def add(self, observation: Observation, finding: Finding) -> None:
        self._confirmed.setdefault(observation.line, []).append((observation, finding))

    @property
    def findings(self) -> list[Finding]:
        return [finding for _, finding in self._of(*self._confirmed)]

    def findings_of(self, line: Line) -> list[Finding]:
        return [finding for _, finding in self._of(line)]

    def _of(self, *lines: Line) -> list[tuple[Observation, Finding]]:
        return [pair for line in lines for pair in self._confirmed.get(line, ())]

    def explanation(self, observation: Observation) -> Finding | None:
        """The finding of another line, of which this is likely to be one more symptom."""
        return next(self._explanations(observation), None)

    def _explanations(self, observation: Observation) -> Iterator[Finding]:
        line = observation.line
        if line in _BY_REAL_JOBS:
            yield from (found for _, found in self._of(*_SPOIL_JOBS) if found.confirmed_by is Confirmation.QUERY)
        if line in (Line.ARGUMENTS, Line.NULL_INTOLERANCE):
            # A NULL that `nullable` denies is read as some value.
            yield from (found for root, found in self._of(Line.NULLABLE) if self._backends_failing(root, observation))
        if line is Line.ARGUMENTS:
            yield from self.findings_of(Line.FOLDING)
        if line is Line.BACKENDS:
            roots = self._of(*_FAILED_BY_ONE_BACKEND)
            yield from (found for root, found in roots if len(self._backends_failing(root, observation)) == 1)

    def _backends_failing(self, root: Observation, observation: Observation) -> set[str]:
        """Those that fail as the root does, on the observation's input."""
        key = root.line, root.error_name
        if key not in self._backends:
            self._backends[key] = {}
            for other in self._seen.against[root.line]:
                if other.error_name == root.error_name:
                    self._backends[key].setdefault(_input_of(other), set()).add(other.backend)
        return self._backends[key].get(_input_of(observation), set())


def _input_of(observation: Observation) -> object:
    case = observation.witness.case
    return case.query, case.tables, dict(case.settings).get(ANSI), repr(observation.input)
