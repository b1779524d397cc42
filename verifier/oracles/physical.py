"""The case as real jobs, on varied partitions, files, join strategies and settings, against its unoptimized result."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field, replace
from itertools import cycle, islice

from verifier.ir.case import Case, Settings
from verifier.ir.layout import PLAIN
from verifier.oracles.compare.comparator import Comparator
from verifier.oracles.job_rows import most_telling_first
from verifier.oracles.jobs.choosing import Choice, Chooser, sharing_files
from verifier.oracles.jobs.factors import factors_for
from verifier.oracles.jobs.oracle import JobOracle
from verifier.oracles.jobs.storage import storages
from verifier.oracles.jobs.variation import Variation
from verifier.oracles.oracle import Mismatch
from verifier.oracles.subject import Scope
from verifier.oracles.trial import Trial
from verifier.spark.errors import RejectedError, StatementError
from verifier.spark.outcomes import Job
from verifier.spark.session import Setup

_JOBS_ON_ONE_STORAGE = 4
"""Writing the tables costs as much as a few jobs."""
_PARALLELISM = "spark.sql.leafNodeDefaultParallelism"


@dataclass(frozen=True)
class PhysicalOracle(JobOracle):
    name = "physical"

    variation: Variation = field(default_factory=Variation)

    @classmethod
    def find(cls, trial: Trial) -> Iterator[Mismatch]:
        """One for each kind of fault."""
        # A generated case that is wrong already would only show the same again.
        if not trial.gets_jobs or (trial.screen and trial.explained):
            return
        found: dict[object, Mismatch] = {}
        try:
            for storage_jobs in _plan_of_jobs(trial):
                for mismatch in cls._run(trial, *storage_jobs):
                    if mismatch.expected.error and mismatch.actual.error:
                        yield mismatch  # No job can run this plan.
                        return
                    found.setdefault((mismatch.kind, mismatch.error, mismatch.order_dependent), mismatch)
        except StatementError as error:
            trial.doubts.append(f"The tables of a real job could not be made: {error}\n{trial.executor.case.query}")
        except RejectedError as error:
            is_sparks = trial.subject.scope is not Scope.QUERY and _is_rejected_by_spark(trial)
            remarks, query = trial.warnings if is_sparks else trial.doubts, trial.executor.case.query
            remarks.append(f"Spark takes the query on rows in memory, but not on Parquet tables: {error}\n{query}")
        yield from found.values()

    @classmethod
    def _run(cls, trial: Trial, indexes: list[int], choices: list[Choice]) -> Iterator[Mismatch]:
        """The jobs of one storage, on the first of these databases that it can hold."""
        shapes: dict[Settings, list[int]] = defaultdict(list)
        waiting = indexes[:3]
        for choice in choices:
            while waiting:
                index, seen = waiting[0], shapes[choice.at_run_time]
                oracle = cls(choice.variation, any_crash=_any_crash_counts(trial, index))
                try:
                    job = oracle._job(trial.comparator, trial.setup, index, seen)
                except StatementError as error:
                    if not error.failure.is_about_storage:
                        raise
                    del waiting[0]
                    continue
                if job:
                    trial.jobs.append(job)
                    seen += filter(None, [job.shape])
                    yield from filter(None, [oracle._judge(trial.comparator, trial.setup, index, job)])
                break

    def case_to_show(self, case: Case) -> Case:
        return self.variation.applied_to(case)

    def layout_terms(self, case: Case) -> list[str]:
        return [f"{table.name}: {term}" for table in self.case_to_show(case).tables for term in table.layout.terms]

    def simpler(self) -> Iterator[PhysicalOracle]:
        return (replace(self, variation=variation) for variation in self.variation.simpler())

    def observe(self, comparator: Comparator, setup: Setup, index: int) -> tuple[Job, Mismatch | None]:
        job = self._job(comparator, setup, index)
        assert job is not None
        return job, self._judge(comparator, setup, index, job)

    def _job(self, comparator: Comparator, setup: Setup, index: int, seen: Collection[int] = ()) -> Job | None:
        executor = comparator.executor
        case, database = self.case_to_show(executor.case), executor.databases[index]
        return executor.spark.job(case, database, setup, count_evaluations=True, seen=seen)

    def _judge(self, comparator: Comparator, setup: Setup, index: int, job: Job) -> Mismatch | None:
        case = self.case_to_show(comparator.executor.case).with_settings(setup.settings)
        is_one_file = all(
            replace(table.layout, format=PLAIN.format, behind_view=False) == PLAIN for table in case.tables
        )
        in_order = is_one_file and dict(case.settings).get(_PARALLELISM, "1") == "1"
        return self.judge(comparator, setup, index, job, in_order=in_order)


def _is_rejected_by_spark(trial: Trial) -> bool:
    """On real tables, and with none of the code under check."""
    try:
        trial.executor.spark.query(trial.executor.case, {}, trial.executor.reference.without_rules)
    except RejectedError:
        return True
    return False


def _any_crash_counts(trial: Trial, index: int) -> bool:
    """On generated rows, a function's unnamed error is for the audit. A plan that cannot run is not."""
    error = trial.executor.outcome(trial.executor.unoptimized, index).error
    return trial.subject.scope is Scope.QUERY and error is not None and error.name.startswith("INTERNAL_ERROR")


def _plan_of_jobs(trial: Trial) -> Iterator[tuple[list[int], list[Choice]]]:
    """For each storage: the databases to store, the best first, and the jobs to run on it."""
    executor, budget = trial.executor, trial.budget
    case, tree, random = executor.case, executor.tree, budget.random(executor.case.query, "variations")
    chooser = Chooser(list(factors_for(tree, case.tables)), random, trial.subject.mentions)
    ways = storages(tree, case.tables, trial.declared_layouts, random, own_rows=trial.has_users_rows)
    count = min(budget.jobs, chooser.worth)
    # A case with few jobs takes one storage of the first ones, so that the cases together take all.
    start = random.randrange(len(ways)) if count <= _JOBS_ON_ONE_STORAGE else 0
    starts = range(0, count, _JOBS_ON_ONE_STORAGE)
    for number, (first, storage) in enumerate(zip(starts, islice(cycle(ways), start, None), strict=False)):
        size = min(_JOBS_ON_ONE_STORAGE, count - first)
        choices = [chooser.choose(storage, case, executor.spark.defaults) for _ in range(size)]
        turn, turns = budget.turn
        if number % turns == turn:
            yield _databases(trial, number), sharing_files(choices)


def _databases(trial: Trial, number: int) -> list[int]:
    """The user's own rows come first for most storages. The two best of the others take turns."""
    ranked = most_telling_first(trial.executor)
    if trial.has_users_rows and number % 4 != 2 and 0 in ranked:
        return sorted(ranked, key=lambda index: index != 0)
    crashing = [index for index in ranked if _any_crash_counts(trial, index)]
    return crashing if crashing and number == 0 else ranked[number % 2 :] or ranked
