"""One case on a list of databases. Each plan and run is asked of Spark once, and may be asked for ahead of need."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import count

from verifier.ir.case import Case, Database, Settings
from verifier.ir.trees import Plan
from verifier.spark import wire
from verifier.spark.errors import RejectedError
from verifier.spark.jvm import SparkDiedError
from verifier.spark.outcomes import ColumnDifferences, Outcome, Run
from verifier.spark.results import Planned, Step
from verifier.spark.session import Build, Execution, Pending, Setup, Spark, write_setup
from verifier.spark.switches import NO_ELIMINATION

EVERY_RULE = ("*",)


def interpreted(handle: str) -> Execution:
    return Execution(handle)


def by_reference(handle: str) -> Execution:
    return Execution(handle, by_reference=True)


def generated(handle: str, *, elimination: bool = True) -> Execution:
    return Execution(handle, interpret=False, settings=() if elimination else NO_ELIMINATION)


def both_backends(planned: Planned) -> tuple[Execution, Execution]:
    return interpreted(planned.handle), generated(planned.handle)


def around(step: Step) -> tuple[Execution, Execution]:
    return interpreted(step.before_handle), interpreted(step.after_handle)


class Executor:
    """A database is named by its index. `reference` is the setup under which the unoptimized query is analyzed."""

    def __init__(self, spark: Spark, case: Case, databases: Sequence[Database], reference: Setup) -> None:
        self._spark, self._jvm = spark, spark.start()
        self.case = case
        self.databases = list(databases)
        self.reference = reference
        self._scope, self._handles = spark.new_scope(), count()
        self._plans: dict[object, Pending[Planned]] = {}
        self._runs: dict[Execution, tuple[Pending[list[Run]], int]] = {}
        self._others: dict[tuple[Build, Setup], Executor] = {}
        self.unoptimized = interpreted(self.new_handle())
        self._analyzed = spark.plan(self.unoptimized.plan, case, reference, optimize=False)

    @property
    def spark(self) -> Spark:
        """Its plans die with the JVM that holds them, even if another has been started since."""
        if self._jvm.closed:
            raise SparkDiedError(self._jvm.end)
        return self._spark

    def __enter__(self) -> Executor:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        self._spark.forget(self._scope)
        for other in self._others.values():
            other.close()

    def new_handle(self) -> str:
        """A name for a plan that Spark holds until this is closed."""
        return f"{self._scope}/{next(self._handles)}"

    def on(self, build: Build, reference: Setup) -> Executor:
        """The same case and databases on another Spark. It is closed with this one."""
        if (build, reference) not in self._others:
            self._others[build, reference] = Executor(self.spark.other(build), self.case, self.databases, reference)
        return self._others[build, reference]

    def of_query(self, sql: str, databases: Sequence[Database]) -> Executor:
        """Another query on the same tables. It is for the caller to close."""
        return Executor(self.spark, replace(self.case, query=sql), databases, self.reference)

    def analyze(self) -> Planned:
        """Raises RejectedError if Spark does not take the query."""
        return self._analyzed.value

    @property
    def is_accepted(self) -> bool:
        try:
            self.analyze()
        except RejectedError:
            return False
        return True

    @property
    def tree(self) -> Plan:
        tree = self.analyze().tree
        assert tree is not None
        return tree

    def optimized(
        self,
        setup: Setup,
        watch: Sequence[str] = (),
        narrow: Mapping[str, str] | None = None,
        *,
        trees: bool = False,
        hooks: bool = False,
        cover: Sequence[str] = (),
    ) -> Pending[Planned]:
        """With the steps of the rules in `watch`."""
        key = (setup, tuple(watch), bool(narrow))
        if known := self._plans.get((key, True)) or self._plans.get((key, trees)):
            return known
        self._plans[key, trees] = self.spark.plan(
            self.new_handle(),
            self.case,
            setup,
            optimize=True,
            watch=watch,
            narrow=narrow,
            trees=trees,
            hooks=hooks,
            cover=cover,
        )
        return self._plans[key, trees]

    def trees_around(self, step: Step) -> list[Plan | None]:
        return [step.before, step.after] if step.before else self.spark.trees(step.before_handle, step.after_handle)

    def compare_columns(self, planned: Planned, database: Database) -> list[ColumnDifferences]:
        """For a select list over one table: each column by itself, unoptimized and in both backends."""
        tables = self.case.tables
        return self.spark.request(
            "compareColumns",
            lambda json: [ColumnDifferences(**column) for column in json],
            expected=self.analyze().handle,
            actual=planned.handle,
            tables=wire.write_tables(tables),
            database=wire.write_databases([database], tables)[0],
        ).value

    def branches_by_column(self, setup: Setup, cover: Sequence[str]) -> list[int]:
        """For a select list over one table: those of the rules in `cover` that each column takes by itself."""
        return self.spark.request(
            "columnBranches",
            lambda json: [int(bits, 16) for bits in json],
            name=self.analyze().handle,
            setup=write_setup(setup, self.case.settings),
            cover=list(cover),
        ).value

    def rewritten_by(self, step: Step) -> str | None:
        """The text of the smallest expression that the step took away."""
        place = self.spark.request("rewritten", lambda json: json, before=step.before_handle, after=step.after_handle)
        return self.case.query[place.value[0] : place.value[1] + 1] if place.value else None

    def use(self, databases: Sequence[Database]) -> None:
        """Keeps the plans, and forgets their runs."""
        self.databases = list(databases)
        self._runs.clear()
        for other in self._others.values():
            other.use(databases)

    @property
    def smallest_first(self) -> list[int]:
        return sorted(range(len(self.databases)), key=lambda i: sum(map(len, self.databases[i].values())))

    def start(self, *executions: Execution) -> None:
        fresh = [e for e in dict.fromkeys(executions) if e not in self._runs]
        if fresh:
            pending = self.spark.run(self.case, fresh, self.databases)
            self._runs.update({e: (pending, i) for i, e in enumerate(fresh)})

    def run(self, execution: Execution) -> Run:
        self.start(execution)
        pending, position = self._runs[execution]
        return pending.value[position]

    def outcome(self, execution: Execution, index: int) -> Outcome:
        return self.run(execution).outcomes[index]

    def run_once(self, index: int, *executions: Execution) -> list[Outcome]:
        """On one database alone, and never from the cache."""
        return [run.outcomes[0] for run in self.spark.run(self.case, executions, [self.databases[index]]).value]

    def end_to_end(self, setup: Setup, index: int, settings: Settings = ()) -> Outcome:
        """As a user would run it: Parquet tables, Spark's own optimizer and a real job."""
        return self.spark.query(self.case, self.databases[index], setup.with_settings(settings), count_evaluations=True)
