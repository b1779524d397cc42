"""The user's script as it stands, with its own formats, layouts, caches and INSERTs, in scratch space."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace

from verifier.ir.case import Case, Settings, Statement, Table, merged
from verifier.oracles.compare.comparator import Comparator
from verifier.oracles.jobs.oracle import JobOracle
from verifier.oracles.oracle import Mismatch
from verifier.oracles.subject import Scope
from verifier.oracles.trial import Trial
from verifier.spark.errors import RejectedError, StatementError
from verifier.spark.executor import Executor
from verifier.spark.outcomes import Failure, Job
from verifier.spark.session import Setup
from verifier.spark.switches import sql_settings

ON_TWO_CORES = sql_settings("leafNodeDefaultParallelism=2", "shuffle.partitions=4")
"""For a script that sets neither. Spark's own 200 partitions would mostly be empty, and each costs a task."""


@dataclass(frozen=True)
class ScriptOracle(JobOracle):
    name = "script"

    history: tuple[Statement, ...]
    settings: Settings = ()
    """Beneath the script's own."""

    @classmethod
    def find(cls, trial: Trial) -> Iterator[Mismatch]:
        if trial.history is None:
            return
        is_users = trial.subject.scope is Scope.QUERY
        oracle = cls(trial.history, ON_TWO_CORES, any_crash=is_users)
        try:
            job, mismatch = oracle._first_look(trial)
        except RejectedError as error:
            is_sparks_verdict = isinstance(error, StatementError) and not error.failure.is_internal
            remarks = trial.warnings if is_sparks_verdict else trial.doubts
            remarks.append(f"The script could not be run as it stands: {str(error).splitlines()[0]}")
            return
        trial.jobs.append(job)
        yield from filter(None, [mismatch])

    def _first_look(self, trial: Trial) -> tuple[Job, Mismatch | None]:
        """Reading the tables back is worth its cost only if the answer is not that of the rows as we reckon them."""
        executor = trial.executor
        if trial.has_users_rows or not executor.case.tables:
            job = executor.spark.job(self.case_to_show(executor.case), {}, trial.setup)
            assert job is not None
            reckoned = executor.outcome(executor.unoptimized, 0)
            if not job.outcome.error and trial.comparator.is_alike(reckoned, job.outcome):
                return job, None
        return self.observe(trial.comparator, trial.setup, 0)

    def observe(self, comparator: Comparator, setup: Setup, index: int) -> tuple[Job, Mismatch | None]:
        """The right answer is that on the rows which the tables really hold. CSV, for one, turns '' into NULL."""
        executor, case = comparator.executor, comparator.executor.case
        job = executor.spark.job(self.case_to_show(case), {}, setup, read_back=True)
        assert job is not None
        for table, stored in zip(case.tables, job.stored, strict=True):
            if stored.error:
                raise StatementError(stored.error, "")
            if stored.types != tuple(column.type for column in table.columns):
                raise StatementError(Failure("OTHER_TYPES", f"{table.name} is read back with other types."), "")
        rows = {table.name: tuple(stored.rows) for table, stored in zip(case.tables, job.stored, strict=True)}
        as_stored = replace(case, tables=tuple(map(_unconstrained, case.tables)))
        with Executor(executor.spark, as_stored, [rows], executor.reference) as other:
            mismatch = self.judge(Comparator(other, strict=comparator.strict), setup, 0, job, in_order=False)
        return job, mismatch and replace(mismatch, index=index)

    def is_repeatable(self, mismatch: Mismatch, comparator: Comparator) -> bool:
        """An INSERT may call `rand()`."""
        emptied = replace(
            self.case_to_show(comparator.executor.case), query="SELECT 1", views=(), frame=None, history=()
        )
        comparator.executor.spark.query(emptied, {}, mismatch.setup)
        again = self.recheck(mismatch, comparator, 0)
        return again is not None and again.expected.result == mismatch.expected.result

    @property
    def makes_own_tables(self) -> bool:
        return True

    def case_to_show(self, case: Case) -> Case:
        def beneath(statement: Statement) -> Statement:
            own = statement.settings
            return statement if own is None else replace(statement, settings=merged(self.settings, own))

        return replace(case.beneath(self.settings), history=tuple(map(beneath, self.history)))

    def layout_terms(self, case: Case) -> list[str]:
        verbs = [(s.target, " ".join(s.head.split()[:2])) for s in self.history]
        inserts = Counter(target for target, verb in verbs if verb.startswith("INSERT"))
        terms = [(s.target, term) for s in self.history if s.layout for term in s.layout.terms]
        terms += [(target, f"{count} INSERTs") for target, count in inserts.items() if count > 1]
        terms += [(target, verb) for target, verb in verbs if not verb.startswith(("CREATE", "INSERT"))]
        return [f"{target}: {term}" for target, term in dict.fromkeys(terms)]

    def simpler(self) -> Iterator[ScriptOracle]:
        """With one table, statement, clause or setting less."""
        history = self.history
        for target in dict.fromkeys(statement.target for statement in history):
            yield replace(self, history=tuple(s for s in history if s.target != target))
        for i, statement in reversed(list(enumerate(history))):
            before, after = history[:i], history[i + 1 :]
            yield replace(self, history=before + after)
            for layout in statement.layout.simpler() if statement.layout else ():
                yield replace(self, history=(*before, replace(statement, layout=layout), *after))
        if any(statement.settings is not None for statement in history):
            yield replace(self, history=tuple(replace(statement, settings=None) for statement in history))
        yield from (replace(self, settings=tuple(p for p in self.settings if p != pair)) for pair in self.settings)


def _unconstrained(table: Table) -> Table:
    return Table(table.name, tuple(replace(column, nullable=True) for column in table.columns))
