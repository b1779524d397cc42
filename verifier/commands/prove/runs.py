"""Both sides of one task on Spark: where they differ, and the smallest rows that show it."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import count, islice

from verifier.commands.proof_result import Counterexample
from verifier.commands.prove.admissible import Admissible
from verifier.commands.prove.explain import subexpressions
from verifier.commands.prove.sides import AFTER, BEFORE, naming
from verifier.commands.prove.task import Task
from verifier.errors import VerifierError
from verifier.inputs.parsing.statements import DoesNotAnalyzeError
from verifier.ir.case import ANSI, Case, Database, Table, script
from verifier.ir.series import series_of
from verifier.ir.trees import Plan
from verifier.ir.values import Row, to_cell
from verifier.oracles.compare.answer import Answer
from verifier.oracles.compare.comparator import Comparator, Modelled
from verifier.oracles.job_rows import size_of
from verifier.oracles.kinds import Kind
from verifier.smt.encode.rows import names_read
from verifier.smt.prove.solver import Effort
from verifier.spark.executor import Executor, by_reference, generated, interpreted
from verifier.spark.outcomes import Outcome
from verifier.spark.session import Execution, Setup, Spark
from verifier.spark.switches import MATCH_CALLS_BY_SEED, PRUNE_UNREAD
from verifier.triage.reduce.rows import simplest

SETUP = Setup(MATCH_CALLS_BY_SEED + PRUNE_UNREAD)
_MANY_SCANS, _MANY_COLUMNS, _MANY_ROWS, _MOST_SUSPECTS = 4, 12, 20, 4
_TOO_MANY_TO_SHRINK = 2000
_MOST_BATCHES = 40
"""In shrinking the rows of a large pair. The solver's values are plain to begin with."""
_AVOIDS_ERROR = "Unoptimized, BEFORE raises on these rows. Spark's optimizer avoids that, so both were run optimized."
_EXPOSES_ERROR = "Unoptimized, AFTER does not raise on these rows. Both were run optimized, as Spark runs them."
_JOINS_SORTED_ROWS = "Both were run optimized. Spark makes a join of AFTER's subquery, which loses the order beneath."


class _EnoughError(Exception):
    pass


@dataclass(frozen=True)
class Difference:
    kind: Kind
    database: Database
    before: Execution
    after: Execution
    why_optimized: str = ""


class PairRuns(Comparator):
    def __init__(self, spark: Spark, task: Task, setup: Setup = SETUP) -> None:
        """Under another `setup`, the sides can only be analyzed."""
        super().__init__(Executor(spark, task.before, [], setup), strict=True)
        self.task = task
        self.before, self.after = self.executor.unoptimized, interpreted(self.executor.new_handle())
        self._given: set[int | None] = set()
        self.has_raised = False
        analyzed = spark.plan(self.after.plan, task.after, setup, optimize=False, trees=False)
        try:
            for side, analyze in ((BEFORE, self.executor.analyze), (AFTER, analyzed.wait)):
                with naming(side):
                    analyze()
            self.admissible = Admissible(spark, self.executor.new_handle, task, Setup(rules=setup.rules))
            old, new, *self.constraint_trees = self.exported(
                self.before.plan, self.after.plan, *self.admissible.handles
            )
        except BaseException as error:
            if isinstance(error, DoesNotAnalyzeError) and not task.after.views:
                error.query = task.after.query
            self.executor.close()
            raise
        self.trees = old, new
        self.columns = spark.result_columns(self.before.plan), spark.result_columns(self.after.plan)
        self.tolerance = replace(self.tolerance.shared_with(new), numeric=task.tolerance)
        self.admissible.focus(names_read(old, new))
        self.joins_sorted_rows = _joins_over_sorts(new) > _joins_over_sorts(old)
        scans, columns = max(tree.scans for tree in self.trees), sum(len(t.columns) for t in task.before.tables)
        self.is_large = scans >= _MANY_SCANS or (columns >= _MANY_COLUMNS and (scans > 1 or self.tolerance.reshaped))
        """Random rows would seldom get through it, and Spark's own operators take long on it."""
        self._by_references = by_reference(self.before.plan), by_reference(self.after.plan)
        self._optimized: str | None = None
        self._has_run = False

    def __enter__(self) -> PairRuns:
        return self

    def __exit__(self, *exception: object) -> None:
        self.executor.close()

    def exported(self, before: str, after: str, *constraints: str) -> list[Plan]:
        contexts = self.task.contexts
        named = {before: contexts[0], after: contexts[1], **dict.fromkeys(constraints, contexts[2])} if contexts else {}
        return [
            tree for tree in self.executor.spark.trees(before, after, *constraints, contexts=named) if tree is not None
        ]

    def _is_mended(self, expected: Execution, actual: Execution, index: int) -> bool:
        """Whether only our unoptimized run goes wrong. Queries that Spark answers differently do not agree."""
        if expected != self.before or not self.misread(index):
            return False
        return self.differs(*self.optimized_sides(), index) is None

    def misread(self, index: int = 0) -> str | None:
        """The side on which the model contradicts Spark."""
        sides = {BEFORE: self.before, AFTER: self.after} if self.tolerance.reshaped else {}
        doubtful = ((name, run) for name, run in sides.items() if not self._is_as_by_reference(run, index))
        return next((name for name, run in doubtful if self.differs(Modelled(run.plan), run, index)), None)

    def _is_as_by_reference(self, run: Execution, index: int) -> bool:
        outcome = self.outcome(by_reference(run.plan), index)
        return not outcome.error and self.is_alike(outcome, self.outcome(run, index))

    def _sampled(self, execution: Execution, index: int, *, thorough: bool) -> list[Outcome]:
        """Planning a large query anew for each order of its rows would take most of the time."""
        is_quicker = self.is_large and execution == self.before and self._is_as_by_reference(execution, index)
        return super()._sampled(self._by_references[0] if is_quicker else execution, index, thorough=thorough)

    @property
    def never_given(self) -> list[int | None]:
        """The columns in which BEFORE has given no value yet, and None while it has given no row."""
        return [column for column in (None, *range(len(self.columns[0]))) if column not in self._given]

    def optimized_sides(self) -> tuple[Execution, Execution]:
        return generated(self.executor.optimized(SETUP).value.handle), self._optimized_after()

    def _optimized_after(self) -> Execution:
        if self._optimized is None:
            handle = self.executor.new_handle()
            self._optimized = self.executor.spark.plan(
                handle, self.task.after, SETUP, optimize=True, trees=False
            ).value.handle
        return generated(self._optimized)

    def _note_given(self, outcomes: Sequence[Outcome]) -> None:
        for row in (row for outcome in outcomes for row in outcome.rows):
            self._given |= {None, *(i for i, cell in enumerate(row) if cell is not None)}

    def _suspects(self) -> list[Database]:
        """Those on which the reference interpreter does not show the sides to agree. It is many times quicker."""
        executor, (before, after) = self.executor, self._by_references
        executor.start(before, after)
        old, new = (executor.run(side) for side in (before, after))
        if not (old.planned and new.planned) or self.tolerance.nondeterministic or self.joins_sorted_rows:
            return executor.databases
        self._note_given(old.outcomes)
        unlike = (
            i
            for i in executor.smallest_first
            if self._difference(old.outcomes[i], new.outcomes[i], i, ordered=True) is Kind.WRONG_RESULT
        )
        found = list(islice(unlike, _MOST_SUSPECTS))
        errors = [[e for e in (a.error, b.error) if e] for a, b in zip(old.outcomes, new.outcomes, strict=True)]
        raising = [i for i in executor.smallest_first if errors[i] and not any(e.is_too_large for e in errors[i])]
        return [executor.databases[index] for index in (*found, *raising[:_MOST_SUSPECTS])]

    def differences(self, databases: Sequence[Database], *, screened: bool = False) -> dict[Kind, Difference]:
        """For each kind, on the smallest of these databases that shows it.

        If `screened`, it misses those on which the sides differ only through a fault of Spark's.
        """
        self.executor.use(self.admissible.admitted(databases))
        if self.executor.databases and screened:
            unscreened = [] if self._has_run else [min(self.executor.databases, key=size_of)]
            self.executor.use(self._suspects() or unscreened)
        self._has_run |= bool(self.executor.databases)
        if not self.executor.databases:
            return {}
        self.executor.start(self.before, self.after)
        for side, execution in ((BEFORE, self.before), (AFTER, self.after)):
            error = self.outcome(execution, 0).error
            if not self.executor.run(execution).planned and error is not None:
                raise VerifierError(f"Spark cannot run {side}: {error.message}")
        outcomes = self.executor.run(self.before).outcomes
        self._note_given(outcomes)
        if self.joins_sorted_rows:
            return self._between(*self.optimized_sides(), _JOINS_SORTED_ROWS)
        found = self._between(self.before, self.after)
        has_local_sort = any(node.op == "Sort" and node.fields["global"] == "false" for node in self.trees[1].walk())
        if has_local_sort and not self.tolerance.nondeterministic:
            found = self._between(self.before, replace(self.after, spread=True)) | found
        # An error of the unoptimized query excuses nothing if Spark, left to itself, does not raise it.
        raising = [
            db for db, o in zip(self.executor.databases, outcomes, strict=True) if o.error and not o.error.is_too_large
        ]
        self.has_raised |= bool(raising)
        if raising and found.keys() <= {Kind.LOST_ERROR}:
            self.executor.use(raising)
            optimized = self._between(*self.optimized_sides(), _AVOIDS_ERROR)
            found |= {kind: difference for kind, difference in optimized.items() if kind is not Kind.LOST_ERROR}
        return found

    def exposed_errors(self, databases: Sequence[Database]) -> dict[Kind, Difference]:
        """Spark folds constants and shares subexpressions ahead of the AND that guards them, but not of a CASE."""
        self.executor.use(self.admissible.admitted(databases))
        after = self._optimized_after()
        outcomes = self.executor.run(after).outcomes if self.executor.databases else []
        raising = [
            db for db, o in zip(self.executor.databases, outcomes, strict=True) if o.error and not o.error.is_internal
        ]
        self.executor.use(raising)
        self.executor.use([db for i, db in enumerate(raising) if not self.outcome(self.before, i).error])
        found = self._between(*self.optimized_sides(), _EXPOSES_ERROR) if self.executor.databases else {}
        return {kind: difference for kind, difference in found.items() if kind is Kind.NEW_ERROR}

    def _between(self, before: Execution, after: Execution, why_optimized: str = "") -> dict[Kind, Difference]:
        self.executor.start(before, after)
        first = self.first_differences(before, after)
        return {
            kind: Difference(kind, self.executor.databases[i], before, after, why_optimized)
            for kind, i in first.items()
        }

    def minimized(self, difference: Difference, effort: Effort) -> Difference:
        """As far as the time allows."""
        if size_of(difference.database) > _TOO_MANY_TO_SHRINK:
            return difference
        before, after = self._by_references
        screened = replace(difference, before=before, after=after)
        if (self.is_large or size_of(difference.database) > _MANY_ROWS) and self.shows(screened):
            for trusting in (True, False):
                smaller = replace(difference, database=self._minimized(screened, effort, trusting=trusting).database)
                if self.shows(smaller):
                    return smaller
        return self._minimized(difference, effort)

    def _minimized(self, difference: Difference, effort: Effort, *, trusting: bool = False) -> Difference:
        """If `trusting`, it takes each result to be deterministic."""

        def kind(index: int) -> Kind | None:
            if not trusting:
                return self.differs(difference.before, difference.after, index)
            old, new = (self.outcome(side, index) for side in (difference.before, difference.after))
            return self._difference(old, new, index, ordered=True)

        generated_cells, current = self.admissible.generated_positions, difference.database

        def given(database: Database) -> str:
            rows = ((name, row) for name in sorted(database) for row in database[name])
            return repr(
                [(name, [v for i, v in enumerate(row) if (name, i) not in generated_cells]) for name, row in rows]
            )

        def first_bad(candidates: list[Database]) -> Database | None:
            nonlocal current
            if effort.is_spent or (self.is_large and next(batches) >= _MOST_BATCHES):
                raise _EnoughError
            # Changing a generated column alone changes nothing.
            self.executor.use(
                self.admissible.admitted([c for c in candidates if given(c) != given(current)], repair=False)
            )
            if self.executor.databases:
                self.executor.start(difference.before, difference.after)
            shown = (i for i in range(len(self.executor.databases)) if kind(i) == difference.kind)
            if (index := next(shown, None)) is None:
                return None
            current = self.executor.databases[index]
            return current

        batches = count()
        with suppress(_EnoughError):
            simplest(difference.database, self.executor.case.tables, first_bad)
        return replace(difference, database=current)

    def on_own_sides(self, difference: Difference) -> Difference:
        """One that was found in other columns of the same two queries."""
        after = replace(self.after, spread=difference.after.spread)
        sides = self.optimized_sides() if difference.why_optimized else (self.before, after)
        return replace(difference, before=sides[0], after=sides[1])

    def shows(self, difference: Difference) -> bool:
        """On its rows alone."""
        self.executor.use([difference.database])
        return self.differs(difference.before, difference.after, 0) == difference.kind

    def counterexample(self, difference: Difference, *, by_names: bool = False) -> Counterexample:
        before, after, database = self.task.before, self.task.after, difference.database
        self.executor.use([database])
        answers: list[Answer] = [
            replace(Answer.of(self.outcome(execution, 0)), names=tuple(c.name for c in columns))
            for execution, columns in zip((difference.before, difference.after), self.columns, strict=True)
        ]
        read = names_read(*self.trees)
        return Counterexample(
            kind=difference.kind,
            ansi=dict(before.settings)[ANSI].lower() == "true",
            tables={
                table.name: tuple(
                    {
                        c.name: to_cell(value, c.type)
                        for c, value in zip(table.columns, row, strict=True)
                        if c.name in read
                    }
                    for row in database.get(table.name, ())
                )
                for table in before.tables
            },
            before=answers[0],
            after=answers[1],
            before_values=self._subexpressions(before, database),
            after_values=self._subexpressions(after, database),
            sql=script([*before.statements(database, compact=True), *after.statements_after(before)]),
            by_names=by_names,
            series={t.name: _described(t, database.get(t.name, ()), read) for t in before.tables},
        )

    def _subexpressions(self, side: Case, database: Database) -> tuple[tuple[str, str], ...]:
        """On every combination of many rows they would tell nothing."""
        if self.is_large or size_of(database) > _MANY_ROWS:
            return ()
        return subexpressions(self.executor.spark, self.executor.reference, side, database)


def _described(table: Table, rows: Sequence[Row], read: Collection[str]) -> tuple[str, ...]:
    """A line for each row, or for each series of rows."""
    types, lines = [column.type for column in table.columns], []
    for series in series_of(rows, types):
        cells = zip(table.columns, series.cells(types, exact=False), strict=True)
        line = ", ".join(f"{column.name} = {cell}" for column, cell in cells if column.name in read) or "a row"
        repeats = f", for each id in range({series.count})" if any(series.steps) else f", {series.count} times"
        lines.append(line + repeats * (series.count > 1))
    return tuple(lines)


def _joins_over_sorts(plan: Plan) -> int:
    """The subqueries that become joins, and whose rows come from an ORDER BY."""
    sorted_ = (node for node in plan.walk() if node.op in ("Filter", "Project") and node.children[0].is_ordered)
    return sum(
        e.op != "ScalarSubquery" or bool(e.args)
        for node in sorted_
        for root in node.expressions
        for e in root.walk()
        if e.plans
    )
