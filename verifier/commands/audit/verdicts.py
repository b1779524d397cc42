"""From what was seen of a function to its checklist and its findings."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from itertools import filterfalse

from verifier.commands.audit.calls import Call
from verifier.commands.audit.confirmation import Confirmer
from verifier.commands.audit.documentation import Docs
from verifier.commands.audit.examiner import Examined
from verifier.commands.audit.intolerance import advice, intolerance
from verifier.commands.audit.lines import BY_REAL_JOBS, FAILED_BY_ONE_BACKEND, SPOIL_JOBS, lines_of
from verifier.commands.audit.observations import Observation, Observations
from verifier.commands.audit.shrinking import plainest, shrunk
from verifier.commands.function_result import Check, Fault, FunctionResult, Mark, NullIntolerance
from verifier.ir.case import ANSI
from verifier.text import plural
from verifier.triage.finding import ChecklistLine as Line
from verifier.triage.finding import Confirmation, Finding

_TRIES, _MOST_CAUSES = 4, 3
_COMPARE_RUNS = (Line.BACKENDS, Line.FOLDING, Line.ARGUMENTS, Line.STATE, Line.PARQUET, Line.COLLATION, Line.FLOATS)
_NOT_COMPARISONS = (Line.DETERMINISTIC, Line.NULL_INTOLERANCE, Line.NULLABLE, Line.ERRORS, Line.EVALUATIONS, Line.TYPE)
_REPEATS = 12
_NEED_COLUMNS = (Line.FOLDING, Line.EVALUATIONS, Line.ARGUMENTS, Line.PARQUET)
_EXPLAINED_LAST = (Line.NULL_INTOLERANCE, Line.BACKENDS, Line.FOLDING, Line.ARGUMENTS, *BY_REAL_JOBS)


class Checklist:
    def __init__(self, examined: Examined, confirmer: Confirmer, docs: Docs) -> None:
        self._may_break_ties = examined.calls[0].sample.kind == "aggregate" and docs.depends_on_order
        self._examined, self._seen, self._calls, self._confirmer = examined, examined.seen, examined.calls, confirmer
        self._failed: dict[Line, list[tuple[Observation, Finding]]] = {}
        self._backends: dict[tuple[Line, str | None], dict[object, set[str]]] = {}

    @property
    def findings(self) -> list[Finding]:
        return [finding for failed in self._failed.values() for _, finding in failed]

    def result(self, name: str) -> FunctionResult:
        examined, sample = self._examined, self._calls[0].sample
        if not self._seen.results and not self._seen.against:
            return FunctionResult(name, NullIntolerance.UNTESTED, "every call raised", kind=sample.kind)
        asked = lines_of(sample.kind)
        last = [line for line in _EXPLAINED_LAST if line in asked]
        checks = {line: self._check(line) for line in (*(line for line in asked if line not in last), *last)}
        # Spark infers nothing through a function that is not scalar.
        verdict, inherits = NullIntolerance.TOLERANT, all(call.sample.inherits_eval for call in self._calls)
        if Line.NULL_INTOLERANCE in checks:
            verdict, checks[Line.NULL_INTOLERANCE] = intolerance(examined, checks[Line.NULL_INTOLERANCE])
        missed, coverage = verdict is NullIntolerance.MISSED, examined.coverage
        places = coverage.code.places if coverage else ()
        taken = set(coverage.taken if coverage else ())
        untaken = sorted({place for i, place in enumerate(places) if i not in taken})
        return FunctionResult(
            name,
            verdict,
            expression=sample.expression,
            inherits_eval=inherits,
            checks=tuple(checks[line] for line in asked),
            advice=advice(examined, self._confirmer.spark.installation.release) if missed else None,
            intolerant_in_children=missed and examined.plain_classes == {sample.expression},
            kind=sample.kind,
            signatures=examined.signatures,
            branches=len(places),
            branches_taken=len(taken),
            untaken_at=tuple(f"{file}:{line}" for file, line in untaken),
        )

    def _check(self, line: Line) -> Check:
        observations = plainest(self._seen.against.get(line, []))
        if line is Line.DETERMINISTIC and observations and self._may_break_ties:
            return Check(line, Mark.OPEN, f"{observations[0].text}. Its docs allow it any of several answers")
        if line not in _NOT_COMPARISONS and observations and not (observations := self._steady(observations)):
            return Check(line, Mark.OPEN, "its results change from run to run, so they cannot be compared")
        by_cause: dict[tuple[str, bool], list[Observation]] = {}
        for observation in observations:
            key = self._confirmer.identity(observation).id, self._explanation(observation) is not None
            by_cause.setdefault(key, []).append(observation)
        # One that no other line explains must not hide behind one that has its id.
        for key in sorted(by_cause, key=lambda key: key[1])[:_MOST_CAUSES]:
            if key[0] not in {finding.id for _, finding in self._failed.get(line, ())}:
                self._confirm(by_cause[key])
        if failed := self._failed.get(line):
            faults = tuple(Fault(observation.text, f.sql, f.expected, f.actual) for observation, f in failed)
            return Check(line, Mark.NO, faults[0].seen, faults)
        if observations:
            return Check(
                line, Mark.OPEN, f"{observations[0].text}, but an end-to-end run did not show it", is_doubt=True
            )
        return self._passed(line)

    def _steady(self, observations: Sequence[Observation]) -> list[Observation]:
        """Of a call whose results change from run to run, only what shows alike in every run."""
        changing = (found for found in self._seen.against.get(Line.DETERMINISTIC, ()) if not found.stands_alone)
        unsteady = {_signature(found.call) for found in changing}

        def is_doubtful(found: Observation) -> bool:
            compares_runs = bool(found.expected or found.references) and found.line is not Line.EXAMPLES
            return compares_runs and _signature(found.call) in unsteady

        doubtful, steady = list(filter(is_doubtful, observations)), list(filterfalse(is_doubtful, observations))
        tried = () if self._may_break_ties else doubtful[:: 1 + len(doubtful) // 8]
        return steady + [replace(found, probe=None) for found in tried if _repeats(found)]

    def _confirm(self, observations: Sequence[Observation]) -> None:
        smallest = shrunk(observations[0])
        attempts = [smallest, *(o for o in _varied(observations) if o is not smallest)]
        confirmed = ((o, self._confirmer.finding(o)) for o in attempts)
        observation, finding = next((pair for pair in confirmed if pair[1]), None) or (smallest, None)
        if finding := finding or self._confirmer.in_memory(smallest):
            root = self._explanation(observations[0])
            finding = replace(finding, root_id=root.id) if root else finding
            self._failed.setdefault(observation.line, []).append((observation, finding))

    def _passed(self, line: Line) -> Check:
        trials, remark = self._seen.trials[line], self._seen.remarks.get(line)
        is_deterministic = any(call.sample.deterministic for call in self._calls)
        if remark and (remark.answer is Mark.OPEN or not trials):
            return remark
        if trials:
            is_relevant = remark and line not in (Line.COLLATION, Line.EQUALITY)
            return Check(
                line, Mark.YES, plural(trials, "trial") + (f"; {remark.evidence}" if remark and is_relevant else "")
            )
        if line is Line.DETERMINISTIC and not is_deterministic:
            return Check(line, Mark.YES, "it says that it is not deterministic")
        args = [arg for call in self._calls for arg in call.sample.args]
        if line in (*_NEED_COLUMNS, Line.COLLATION, Line.FLOATS) and not any(call.columns for call in self._calls):
            if any(arg.variable for arg in args):
                return Check(line, Mark.OPEN, "the audit cannot make a column of its arguments' types")
            return Check(line, Mark.YES, "it takes only constants" if args else "it takes no argument")
        if line in (Line.COLLATION, Line.FLOATS) and line not in self._examined.twin_lines:
            return Check(line, Mark.YES, f"it takes no {'collated strings' if line is Line.COLLATION else 'floats'}")
        if line in _COMPARE_RUNS and not is_deterministic:
            return Check(line, Mark.OPEN, "it is nondeterministic, so its results cannot be compared")
        return Check(line, Mark.OPEN, "no call could be tried for this")

    def _explanation(self, observation: Observation) -> Finding | None:
        """The finding of another line, of which this is likely to be one more symptom."""
        if observation.line in BY_REAL_JOBS:
            roots = (pair for line in SPOIL_JOBS for pair in self._failed.get(line, ()))
            return next((finding for _, finding in roots if finding.confirmed_by is Confirmation.QUERY), None)
        if observation.line in (Line.ARGUMENTS, Line.NULL_INTOLERANCE):
            # A NULL that `nullable` denies is read as some value, and a path for constants serves any mix of them.
            roots = (pair for line in (Line.NULLABLE, Line.FOLDING) for pair in self._failed.get(line, ()))
            is_mixed = observation.line is Line.ARGUMENTS
            same = (
                f for o, f in roots if (o.line is Line.FOLDING and is_mixed) or self._is_on_input_of(o, observation)
            )
            return next(same, None)
        if observation.line is not Line.BACKENDS:
            return None
        for line in FAILED_BY_ONE_BACKEND:
            for confirmed, finding in self._failed.get(line, ()):
                if len(self._failing_backends(confirmed).get(_input_of(observation), ())) == 1:
                    return finding
        return None

    def _is_on_input_of(self, confirmed: Observation, observation: Observation) -> bool:
        return _input_of(observation) in self._failing_backends(confirmed)

    def _failing_backends(self, confirmed: Observation) -> dict[object, set[str]]:
        key = confirmed.line, confirmed.error_name
        if key not in self._backends:
            self._backends[key] = {}
            for other in self._seen.against[confirmed.line]:
                if other.error_name == confirmed.error_name:
                    self._backends[key].setdefault(_input_of(other), set()).add(other.backend)
        return self._backends[key]


def _repeats(observation: Observation) -> bool:
    if observation.probe is None or observation.input is None:
        return False
    for _ in range(_REPEATS):
        seen = Observations()
        observation.probe([observation.input], seen)
        if observation.text not in [found.text for found in seen.against.get(observation.line, ())]:
            return False
    return True


def _signature(call: Call) -> object:
    return call.sql(), tuple(type.with_texts(lambda text: replace(text, collation="")) for type in call.types)


def _input_of(observation: Observation) -> object:
    case = observation.witness.case
    return case.query, case.tables, dict(case.settings).get(ANSI), repr(observation.input)


def _varied(observations: Sequence[Observation]) -> list[Observation]:
    """The optimizer can hide all that one query showed, as it does with a literal NULL."""
    by_query = {(o.witness.case.query, o.backend): o for o in reversed(observations)}
    firsts = [o for o in observations if by_query[o.witness.case.query, o.backend] is o]
    return list({id(o): o for o in (*firsts[:_TRIES], *observations[1:3])}.values())
