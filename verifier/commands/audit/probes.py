"""Runs one call in every way that the checklist asks about, and gathers what was seen."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

from verifier.commands.audit.calls import Call, database
from verifier.ir.case import Case, Settings
from verifier.ir.trees import Expr, literal
from verifier.ir.types import VOID
from verifier.ir.values import Row, to_sql
from verifier.spark.errors import RejectedError
from verifier.spark.executor import generated, interpreted
from verifier.spark.outcomes import Outcome
from verifier.spark.registry import Sample
from verifier.spark.session import Setup, Spark
from verifier.spark.switches import CODEGEN, NO_CODEGEN
from verifier.triage.finding import ChecklistLine as Line

_FOLDED_ROWS = 3


@dataclass(frozen=True)
class Observation:
    """Something wrong, or something that makes a function tolerant."""

    question: Line
    sample: Sample
    case: Case
    row: Row
    backend: Settings
    seen: Outcome
    other: Outcome | None = None
    """What it should have been like."""
    other_case: Case | None = None

    @property
    def error_name(self) -> str | None:
        return self.seen.error.name if self.seen.error else None

    def has_input_of(self, other: Observation) -> bool:
        # Rows are compared as text, since NaN is not equal to itself.
        return self.case == other.case and repr(self.row) == repr(other.row)


@dataclass
class Observations:
    trials: Counter[Line] = field(default_factory=Counter)
    results: int = 0
    """The trials that gave a result, not an error."""
    against: dict[Line, list[Observation]] = field(default_factory=dict)
    tolerance: list[Observation] = field(default_factory=list)
    undeclared: list[Call] = field(default_factory=list)
    """Calls with an argument for which Spark would infer no IS NOT NULL."""
    plain_classes: set[str | None] = field(default_factory=set)
    """For each call, its class if its children are just its arguments, and else None."""

    def note(self, observation: Observation) -> None:
        self.against.setdefault(observation.question, []).append(observation)


@dataclass(frozen=True)
class _Runs:
    case: Case
    root: Expr
    nullable: bool
    by_backend: dict[Settings, list[Outcome]]


def is_null(outcome: Outcome) -> bool:
    return outcome.rows == [(None,)]


def agree(one: Outcome, other: Outcome) -> bool:
    return one.result == other.result


def _is_counted_argument(e: Expr) -> bool:
    return e.op == "If" and e.args[0].op == "LessThan" and e.args[0].args[0].op == "Rand"


def _inferred(e: Expr) -> set[str]:
    """The columns that Spark's declarations say are needed for `e` not to be NULL."""
    if e.is_column:
        return {e.fields["name"]}
    return {name for arg in e.args for name in _inferred(arg)} if "nullIntolerant" in e.fields else set()


class Probes:
    def __init__(self, spark: Spark, setup: Setup, call: Call, mode: Settings, evidence: Observations) -> None:
        self._spark, self._setup, self._call, self._mode, self._evidence = spark, setup, call, mode, evidence

    def _run(self, case: Case, rows: Sequence[Row], *, optimize: bool = False, backends: int = 2) -> _Runs:
        with self._spark.scope() as scope:
            self._spark.plan(f"{scope}/q", case, self._setup, optimize=optimize, trees=False).wait()
            executions = [interpreted(f"{scope}/q"), generated(f"{scope}/q", elimination=False)][:backends]
            pending = self._spark.run(case, executions, [database(row) for row in rows])
            [tree] = self._spark.trees(f"{scope}/q")
            outcomes = dict(zip((NO_CODEGEN, CODEGEN), (run.outcomes for run in pending.value), strict=False))
        if tree is None:
            return _Runs(case, literal(None, VOID), True, outcomes)
        named = tree.expressions[0]
        return _Runs(
            case, named.args[0] if named.args else named, tree.output[0].fields["nullable"] == "true", outcomes
        )

    def is_taken_as_is(self) -> bool:
        """Whether Spark accepts the call with no cast of a column."""
        try:
            with self._spark.scope() as scope:
                tree = self._spark.plan(
                    f"{scope}/q", self._call.case(self._mode), self._setup, optimize=False
                ).value.tree
        except RejectedError:
            return False
        return tree is not None and not any(e.op == "Cast" and e.args[0].is_column for e in tree.nodes())

    def columns(self) -> Expr:
        """Every row, with and without a NULL in each column."""
        call, evidence = self._call, self._evidence
        nulled = [(i, position) for i in range(len(call.rows)) for position in call.columns]
        rows = call.rows + [call.with_null(call.rows[i], position) for i, position in nulled]
        self._plain = runs = self._run(call.case(self._mode), rows)
        self._common(runs, rows)
        declared = _inferred(runs.root)
        if any(column.name not in declared for column in call.columns.values()) or not (
            call.columns or "nullIntolerant" in runs.root.fields
        ):
            evidence.undeclared.append(call)
        own = len(runs.root.args) == len(call.sample.args) and len(call.positions) == len(call.sample.args)
        evidence.plain_classes.add(runs.root.op if own and len(call.sample.classes) == 1 else None)
        for backend, outcomes in runs.by_backend.items():
            for (i, position), row, outcome in zip(
                nulled, rows[len(call.rows) :], outcomes[len(call.rows) :], strict=True
            ):
                self._null_given(runs, row, backend, outcome, outcomes[i], declared=f"c{position}" in declared)
        if call.sample.deterministic:
            again = self._run(runs.case, rows[::-1], backends=1).by_backend[NO_CODEGEN][::-1]
            self._compare(Line.DETERMINISTIC, runs.case, rows, again, runs.by_backend[NO_CODEGEN], NO_CODEGEN)
        return runs.root

    def _null_given(
        self, runs: _Runs, row: Row, backend: Settings, outcome: Outcome, without: Outcome, *, declared: bool
    ) -> None:
        if outcome.error and without.error:
            return
        self._evidence.trials[Line.NULL_INTOLERANCE] += 1
        observation = Observation(Line.NULL_INTOLERANCE, self._call.sample, runs.case, row, backend, outcome)
        if declared and not outcome.error and not is_null(outcome):
            self._evidence.note(observation)
        elif not declared and not is_null(outcome):
            self._evidence.tolerance.append(observation)

    def _common(self, runs: _Runs, rows: Sequence[Row]) -> None:
        """What every run can answer."""
        evidence, slow = self._evidence, runs.by_backend[NO_CODEGEN]
        if CODEGEN in runs.by_backend and self._call.sample.deterministic:
            self._compare(Line.BACKENDS, runs.case, rows, runs.by_backend[CODEGEN], slow, CODEGEN)
        self._each(Line.NULLABLE, runs.case, rows, slow, NO_CODEGEN, lambda o: not runs.nullable and is_null(o))
        for backend, outcomes in runs.by_backend.items():
            self._each(
                Line.ERRORS, runs.case, rows, outcomes, backend, lambda o: o.error is not None and o.error.is_internal
            )
        evidence.results += sum(not outcome.error for outcome in slow)

    def _each(
        self,
        question: Line,
        case: Case,
        rows: Sequence[Row],
        outcomes: Sequence[Outcome],
        backend: Settings,
        wrong: Callable[[Outcome], bool],
    ) -> None:
        self._evidence.trials[question] += len(rows)
        for row, outcome in zip(rows, outcomes, strict=True):
            if wrong(outcome):
                self._evidence.note(Observation(question, self._call.sample, case, row, backend, outcome))

    def _compare(
        self,
        question: Line,
        case: Case,
        rows: Sequence[Row],
        seen: Sequence[Outcome],
        others: Sequence[Outcome],
        backend: Settings,
    ) -> None:
        self._evidence.trials[question] += len(rows)
        for row, one, other in zip(rows, seen, others, strict=True):
            if not agree(one, other):
                self._evidence.note(Observation(question, self._call.sample, case, row, backend, one, other))

    def literal_nulls(self) -> None:
        call = self._call
        for position in call.positions:
            type = call.sample.args[position].type
            assert type is not None
            try:
                runs = self._run(call.case(self._mode, {position: to_sql(None, type)}), call.rows[:6])
            except RejectedError:
                continue  # The analyzer refuses a NULL here.
            self._common(runs, call.rows[:6])
            declared = f"c{position}" in _inferred(self._plain.root)
            for backend, outcomes in runs.by_backend.items():
                for row, outcome, without in zip(call.rows, outcomes, self._plain.by_backend[backend], strict=False):
                    if position in call.columns or not outcome.error:
                        self._null_given(runs, row, backend, outcome, without, declared=declared)

    def required_columns(self) -> None:
        """Most expressions are nullable only if an argument is."""
        rows = [row for row in self._call.rows if None not in row]
        if self._call.columns and rows:
            runs = self._run(self._call.case(self._mode, nullable=False), rows, backends=1)
            self._each(
                Line.NULLABLE,
                runs.case,
                rows,
                runs.by_backend[NO_CODEGEN],
                NO_CODEGEN,
                lambda o: not runs.nullable and is_null(o),
            )

    def folding(self) -> None:
        call = self._call
        pairs = [pair for pair in zip(call.rows, self._plain.by_backend[NO_CODEGEN], strict=False) if not pair[1].error]
        for row, expected in pairs[:_FOLDED_ROWS] if call.columns and call.sample.deterministic else ():
            try:
                runs = self._run(call.case(self._mode, call.constants(row)), [row], optimize=True, backends=1)
            except RejectedError:
                continue  # The analyzer checks constants that it cannot check in a column.
            [folded] = runs.by_backend[NO_CODEGEN]
            # A constant may also settle the result's type, or be checked before it is needed.
            if folded.types == expected.types and not folded.error:
                self._evidence.trials[Line.FOLDING] += 1
                if not agree(folded, expected):
                    self._evidence.note(
                        Observation(Line.FOLDING, call.sample, runs.case, row, (), folded, expected, self._plain.case)
                    )

    def evaluations(self) -> None:
        call = self._call
        counted = {i: f"IF(rand({i}) < 0.5, {column.name}, {column.name})" for i, column in call.columns.items()}
        if not counted:
            return
        try:
            runs = self._run(call.case(self._mode, counted), call.rows[:6])
        except RejectedError:
            return
        # The function may be nondeterministic itself.
        places = {e.args[0].args[0].fields["place"] for e in runs.root.walk() if _is_counted_argument(e)}
        for backend, outcomes in runs.by_backend.items():
            own = [replace(o, evaluations={p: n for p, n in o.evaluations.items() if p in places}) for o in outcomes]
            self._each(
                Line.EVALUATIONS,
                runs.case,
                call.rows[:6],
                own,
                backend,
                lambda o: any(n > 1 for n in o.evaluations.values()),
            )
