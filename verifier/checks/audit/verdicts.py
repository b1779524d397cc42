"""From what was seen of a function to its checklist and its findings."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

from strategies.values import plain_values
from verifier.checks.audit.calls import Call, database
from verifier.checks.audit.trials import Evidence, Observation, agree, is_null
from verifier.checks.cause import finding_id
from verifier.checks.compare import answer
from verifier.checks.faults import BACKEND, Fault
from verifier.ir.case import Case
from verifier.ir.values import to_cell
from verifier.report.model import Answer, Check, Finding, FunctionResult
from verifier.spark.results import Outcome
from verifier.spark.session import CODEGEN, NO_CODEGEN, NO_ELIMINATION, ONE_PARTITION, RejectedError, Setup, Spark

_KINDS = {
    "null-intolerance": ("wrong-declaration", "declares null-intolerance, yet gives a value for a NULL argument"),
    "nullable": ("wrong-declaration", "says that it is not nullable, yet gives NULL"),
    "backends": ("backend-mismatch", "generated code and the interpreter disagree"),
    "folding": ("wrong-result", "constants give another result than columns"),
    "deterministic": ("wrong-declaration", "says that it is deterministic, yet gives another result for the same row"),
    "evaluations": ("extra-evaluation", "evaluates an argument more than once"),
    "errors": ("new-error", "raises an error that has no class"),
}
_TRIES = 3


def _text(observation: Observation) -> str:
    columns = observation.case.tables[0].columns
    call = observation.case.query.removeprefix("SELECT ").removesuffix(" FROM t")
    given = ", ".join(
        f"{c.name} = {to_cell(v, c.type)}" for c, v in zip(columns, observation.row, strict=True) if c.name in call
    )
    where = {NO_CODEGEN: " in the interpreter", CODEGEN: " in generated code"}.get(observation.backend, "")
    seen = answer(observation.seen)
    other = f", against {answer(observation.other)}" if observation.other else ""
    return f"{call}{f' with {given}' if given else ''} {seen if seen.error else f'gives {seen}'}{where}{other}"


def _plainest(observations: list[Observation]) -> list[Observation]:
    def oddness(o: Observation) -> tuple[object, ...]:
        cells = zip(o.case.tables[0].columns, o.row, strict=True)
        odd = sum(value is not None and value not in plain_values(column.type) for column, value in cells)
        return o.seen.error is not None, odd, len(o.case.query) + len(ascii(o.row))

    return sorted(observations, key=oddness)


class Judge:
    def __init__(self, spark: Spark, setup: Setup, calls: list[Call], evidence: Evidence) -> None:
        self._spark, self._setup, self._calls, self._evidence = spark, setup, calls, evidence
        self._class = calls[0].sample.classes[0] if calls[0].sample.classes else calls[0].sample.function
        self.findings: list[Finding] = []

    def result(self, name: str) -> FunctionResult:
        evidence = self._evidence
        if not evidence.trials["results"] and not evidence.against:
            return FunctionResult(name, "untested", "every call raised")
        checks = {question: self._check(question) for question in _KINDS}
        verdict, said = self._intolerance(checks["null-intolerance"])
        inherits = all(call.sample.inherits_eval for call in self._calls)
        said += f". Its class {'inherits' if inherits else 'does not inherit'} the default null-propagating eval"
        checks["null-intolerance"] = Check(
            "null-intolerance", {"unsound": "no", "declared": "yes", "tolerant": "yes"}.get(verdict, "open"), said
        )
        missed = verdict == "missed"
        return FunctionResult(
            name,
            verdict,
            None,
            self._class,
            inherits,
            tuple(checks.values()),
            self._advice() if missed else None,
            missed and evidence.plain_classes == {self._class},
        )

    def _intolerance(self, check: Check) -> tuple[str, str]:
        evidence = self._evidence
        if check.answer == "no":
            return "unsound", f"It says so, but {check.evidence}"
        if witnesses := evidence.tolerance + evidence.against.get("null-intolerance", []):
            return "tolerant", f"It is not: {_text(_plainest(witnesses)[0])}"
        if not any(call.positions for call in self._calls):
            return "tolerant", "It takes no value as an argument, so there is nothing to infer"
        if not (trials := evidence.trials["null-intolerance"]):
            return "tolerant", "It is not: Spark refuses a NULL argument"
        if evidence.undeclared:
            return "missed", f"It gave NULL in all {trials} trials, but does not say so"
        return "declared", f"It says so, and gave NULL in all {trials} trials"

    def _advice(self) -> str:
        call = self._evidence.undeclared[0]
        real = call.sample.classes[-1] if call.sample.classes else self._class
        line = (
            "`override def nullIntolerant: Boolean = true`"
            if self._spark.installation.release >= (4, 0)
            else "`with NullIntolerant`"
        )
        action = (
            f"Add {line} to {real}"
            if real == self._class
            else f"Make its replacement, a {real}, null-intolerant in each argument"
        )
        query = f"SELECT * FROM t WHERE {call.sql()} IS NOT NULL"
        return f"{action}. Then `{query}` pushes IS NOT NULL for its columns to the scan."

    def _check(self, question: str) -> Check:
        observations = _plainest(self._evidence.against.get(question, []))
        if question in ("backends", "folding"):
            unstable = {repr(o.row) for o in self._evidence.against.get("deterministic", [])}
            steady = [o for o in observations if repr(o.row) not in unstable]
            if observations and not steady:
                return Check(question, "open", "its results change from run to run")
            observations = steady
        for observation in observations[:_TRIES]:
            if finding := self._confirmed(observation):
                self.findings.append(finding)
                return Check(question, "no", _text(observation))
        if observations:
            return Check(question, "open", f"{_text(observations[0])}, but an ordinary query did not show it")
        if trials := self._evidence.trials[question]:
            return Check(question, "yes", f"{trials} trials")
        if question == "deterministic":
            return Check(question, "yes", "it says that it is not deterministic")
        return Check(question, "open", "no call could be tried for this")

    def _confirmed(self, observation: Observation) -> Finding | None:
        question, rows = observation.question, database(observation.row)
        case = observation.case.with_settings(self._setup.settings, observation.backend)
        if question == "evaluations":
            case = case.with_settings(ONE_PARTITION, NO_ELIMINATION)
        if question == "nullable":
            case = replace(
                case, query=f"SELECT ({case.query.removeprefix('SELECT ').removesuffix(' FROM t')}) IS NULL FROM t"
            )

        def run(case: Case) -> Outcome:
            return self._spark.query(case, rows, self._setup, count_draws=question == "evaluations")

        try:
            seen = run(case)
            expected = self._expected(observation, case, seen, run)
        except RejectedError:
            return None  # Parquet cannot hold every type and value.
        if expected is None:
            return None
        kind, cause = _KINDS[question]
        blame = BACKEND if question == "backends" else self._class
        cause = f"{self._calls[0].sample.function}: {cause}"
        return Finding(
            id=finding_id(Fault(kind, blame, self._setup), f"{self._class} {question}"),
            kind=kind,
            status="new",
            blame=blame,
            cause=cause,
            query=case.query,
            sql=case.text(rows),
            statements=tuple(case.statements(rows)),
            expected=expected,
            actual=answer(seen),
            function=self._calls[0].sample.function,
            question=question,
            extensions=self._setup.extensions,
            injected=self._setup.rules,
        )

    def _expected(
        self, observation: Observation, case: Case, seen: Outcome, run: Callable[[Case], Outcome]
    ) -> Answer | None:
        """What an ordinary query should have given, if it did not."""
        question, types = observation.question, answer(seen).types
        if question == "errors":
            return Answer(error="an error with a class", types=types) if seen.error and seen.error.is_internal else None
        if question == "null-intolerance":
            return Answer((("NULL",),), types=types) if not seen.error and not is_null(seen) else None
        if question == "nullable":
            return Answer((("true",),), types=types) if seen.cells == [[False]] else None
        if question == "evaluations":
            draws = {place: count for place, count in seen.draws.items() if place.startswith("rand@")}
            return replace(answer(seen), draws=len(draws)) if any(count > 1 for count in draws.values()) else None
        again = run(case.with_settings(NO_CODEGEN) if question == "backends" else observation.other_case or case)
        return None if agree(seen, again) else answer(again)
