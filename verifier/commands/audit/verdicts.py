"""From what was seen of a function to its checklist and its findings."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from verifier.commands.audit.confirmation import Confirmer
from verifier.commands.audit.documentation import Docs
from verifier.commands.audit.examiner import Examined
from verifier.commands.audit.failures import JUDGED_LAST, Failures
from verifier.commands.audit.intolerance import advice, intolerance
from verifier.commands.audit.lines import lines_of
from verifier.commands.audit.observations import Observation
from verifier.commands.audit.shrinking import plainest, shrunk
from verifier.commands.audit.steadiness import steady
from verifier.commands.function_result import Check, Fault, FunctionResult, Mark, NullIntolerance
from verifier.text import plural
from verifier.triage.finding import ChecklistLine as Line
from verifier.triage.finding import Finding

_TRIES, _MOST_CAUSES = 4, 3
_COMPARE_RUNS = (Line.BACKENDS, Line.FOLDING, Line.ARGUMENTS, Line.STATE, Line.PARQUET, Line.COLLATION, Line.FLOATS)
_NEED_COLUMNS = (Line.FOLDING, Line.EVALUATIONS, Line.ARGUMENTS, Line.PARQUET)


class Checklist:
    def __init__(self, examined: Examined, confirmer: Confirmer, docs: Docs) -> None:
        self._may_break_ties = examined.calls[0].sample.kind == "aggregate" and docs.depends_on_order
        self._examined, self._seen, self._calls, self._confirmer = examined, examined.seen, examined.calls, confirmer
        self._failures = Failures(examined.seen)

    @property
    def findings(self) -> list[Finding]:
        return self._failures.findings

    def result(self, name: str) -> FunctionResult:
        examined, sample = self._examined, self._calls[0].sample
        if not self._seen.results and not self._seen.against:
            return FunctionResult(name, NullIntolerance.UNTESTED, "every call raised", kind=sample.kind)
        asked = lines_of(sample.kind)
        last = [line for line in JUDGED_LAST if line in asked]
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
        if observations and not (observations := steady(observations, self._seen, may_break_ties=self._may_break_ties)):
            return Check(line, Mark.OPEN, "its results change from run to run, so they cannot be compared")
        by_cause: dict[tuple[str, bool], list[Observation]] = {}
        for observation in observations:
            key = self._confirmer.identity(observation).id, self._failures.explanation(observation) is not None
            by_cause.setdefault(key, []).append(observation)
        # One that no other line explains must not hide behind one that has its id.
        for key in sorted(by_cause, key=lambda key: key[1])[:_MOST_CAUSES]:
            if key[0] not in {finding.id for finding in self._failures.findings_of(line)}:
                self._confirm(by_cause[key])
        if failed := self._failures.findings_of(line):
            faults = tuple(Fault(f.seen or f.cause, f.sql, f.expected, f.actual) for f in failed)
            return Check(line, Mark.NO, faults[0].seen, faults)
        if observations:
            return Check(
                line, Mark.OPEN, f"{observations[0].text}, but an end-to-end run did not show it", is_doubt=True
            )
        return self._passed(line)

    def _confirm(self, observations: Sequence[Observation]) -> None:
        smallest = shrunk(observations[0])
        attempts = [smallest, *(o for o in _varied(observations) if o is not smallest)]
        confirmed = ((o, self._confirmer.finding(o)) for o in attempts)
        observation, finding = next((pair for pair in confirmed if pair[1]), None) or (smallest, None)
        if finding := finding or self._confirmer.in_memory(smallest):
            root = self._failures.explanation(observations[0])
            finding = replace(finding, root_id=root.id) if root else finding
            self._failures.add(observation, finding)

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


def _varied(observations: Sequence[Observation]) -> list[Observation]:
    """The optimizer can hide all that one query showed, as it does with a literal NULL."""
    by_query = {(o.witness.case.query, o.backend): o for o in reversed(observations)}
    firsts = [o for o in observations if by_query[o.witness.case.query, o.backend] is o]
    return list({id(o): o for o in (*firsts[:_TRIES], *observations[1:3])}.values())
