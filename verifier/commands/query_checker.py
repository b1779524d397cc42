"""Takes a user's queries through the oracles, one by one."""

from __future__ import annotations

from collections import Counter
from dataclasses import replace

from verifier.campaign.cases.rows import edge_rows_for, rows_for
from verifier.campaign.job_counts import JobCounts, hook_key, hook_results, hooks_that_acted
from verifier.campaign.options import Options
from verifier.commands.results import QueryResult, Results
from verifier.errors import VerifierError
from verifier.inputs.script import Level, Query, Remark
from verifier.ir.case import Case, Database
from verifier.ir.trees import Plan
from verifier.ir.verdict import Verdict
from verifier.oracles.compare.twin import Twin, Way
from verifier.oracles.registry import ORACLES
from verifier.oracles.subject import Subject
from verifier.oracles.trial import Trial
from verifier.oracles.version import VersionOracle
from verifier.smt.encode.constraints import Constraints
from verifier.smt.prove.prover import LEAST_BOUND, Question
from verifier.smt.prove.solver import Effort
from verifier.spark.errors import BridgeError, RefusedError, RejectedError
from verifier.spark.jvm import SparkDiedError
from verifier.spark.session import Spark
from verifier.triage.baseline import Known
from verifier.triage.candidate import Candidate, Origin
from verifier.triage.examination import examine
from verifier.triage.grouping import SymptomKey

_EFFORT = Effort(steps=150_000, seconds=2)


class _SkippedError(Exception):
    pass


class QueryChecker:
    """If the subject has a base, it looks only for what differs from that."""

    def __init__(self, spark: Spark, subject: Subject, options: Options, examples: int) -> None:
        self._spark, self._subject, self._options, self._examples = spark, subject, options, examples
        self._triage = options.triage_queue(spark)
        self._queries: list[tuple[QueryResult, list[SymptomKey]]] = []
        self._private_sources: set[str] = set()
        self._jobs, self._changed_by = JobCounts(), Counter[str]()
        self._errors: list[str] = []
        self._doubts: list[str] = []
        self._warnings: list[str] = []

    def take(self, source: str, item: Query | Remark) -> None:
        where = f"{source}, line {item.line}"
        if isinstance(item, Remark) and item.level is Level.NOTE:
            self._warnings.append(f"{where}: {item.text}")
            return
        result, symptoms = QueryResult(source, item.line), list[SymptomKey]()
        try:
            if isinstance(item, Remark):
                raise _SkippedError(item.text) if item.level is Level.SKIPPED else VerifierError(item.text)
            self._check(item, result, where)
        except (_SkippedError, RefusedError, BridgeError, SparkDiedError) as error:
            result.skipped = str(error)
            self._doubts.append(f"{where} was skipped: {error}")
        except VerifierError as error:
            result.skipped = str(error)
            self._errors.append(f"{where}: {error}")
        self._queries.append((result, symptoms))
        symptoms += [triaged.symptom for triaged in self._triage.resolve() if triaged.symptom]

    @property
    def reproduced(self) -> set[Known]:
        return self._triage.deduplicator.result().reproduced

    def results(self) -> Results:
        """It may be asked for after `take` was cut short."""
        self._triage.abandon()
        options, base, grouped = self._options, self._subject.base, self._triage.deduplicator.result()
        queries = [
            replace(result, findings=list(dict.fromkeys(grouped.ids[symptom] for symptom in symptoms)))
            for result, symptoms in self._queries
        ]
        leaks = [
            f"A finding from {finding.source} may hold values from --data. Read it before you share it."
            for finding in grouped.findings
            if finding.source in self._private_sources
        ]
        return Results(
            options.seed,
            options.strict,
            self._spark.installation.version,
            against=base.name if base else None,
            queries=queries,
            jobs=self._jobs.count,
            operators=self._jobs.sorted_operators,
            hooks=[] if base else hook_results(self._subject.hooks, self._changed_by),
            findings=grouped.findings,
        ).adding(
            errors=self._errors,
            doubts=[*self._doubts, *self._triage.deduplicator.doubts],
            warnings=self._warnings + leaks,
        )

    def _check(self, query: Query, result: QueryResult, where: str) -> None:
        options, rejections = self._options, []
        cases = dict.fromkeys(query.case.beneath(mode + options.settings) for mode in options.modes)
        if query.private:
            self._private_sources.add(result.source)
        acted: set[str] = set()
        for turn, case in enumerate(cases):
            with self._trial(case, query) as trial:
                trial.budget = replace(trial.budget, turn=(turn, len(cases)))
                try:
                    found = self._compare(trial, trial.twin, result) if trial.twin else self._examine(trial, result)
                except RefusedError:
                    raise
                except RejectedError as error:
                    rejections.append(error)
                    continue
            self._doubts += [f"{where}: {doubt}" for doubt in trial.doubts]
            self._warnings += [f"{where}: {warning}" for warning in trial.warnings]
            self._jobs.add(JobCounts.of(trial))
            result.jobs += len(trial.jobs)
            acted.update(map(hook_key, hooks_that_acted(trial)))
            self._triage.add(replace(candidate, origin=Origin(None, result.source, query.line)) for candidate in found)
        self._changed_by.update(acted)
        if len(rejections) == len(cases):
            raise rejections[0]
        if rejections:
            self._warnings.append(f"{where}: Spark takes it in only one ANSI mode. {rejections[0]}")

    def _trial(self, case: Case, query: Query) -> Trial:
        options, own = self._options, [query.database] if any(query.database.values()) else []
        bound = LEAST_BOUND if self._subject.base else options.bound
        question = Question(_EFFORT, keep_errors=options.strict, bound=bound, constraints=Constraints(case.tables))
        trial = Trial(self._spark, self._subject, case, own, question)
        trial.has_users_rows = bool(own)
        trial.history, trial.declared_layouts = query.history, query.layouts
        return trial

    def _generated_rows(self, trial: Trial, tree: Plan) -> list[Database]:
        tables = trial.executor.case.tables
        return rows_for(tables, [tree], seed=self._options.seed, count=self._examples) + edge_rows_for(tables, [tree])

    def _examine(self, trial: Trial, result: QueryResult) -> list[Candidate]:
        has_plan, executor = trial.analyze(), trial.executor
        if not has_plan:
            executor.use([*executor.databases, {}])
            if not (crashes := examine(trial, ORACLES)):
                raise _SkippedError(f"Spark cannot analyze it: {trial.analysis_error}")
            return crashes
        executor.use([*executor.databases, *self._generated_rows(trial, executor.tree)])
        trial.prepare()
        result.steps += len(trial.proofs)
        result.steps_proved += sum(proof.verdict is Verdict.PROVED for _, proof in trial.proofs)
        result.steps_bounded += sum(proof.verdict is Verdict.BOUNDED for _, proof in trial.proofs)
        errors = [outcome.error for outcome in executor.run(executor.unoptimized).outcomes]
        found = examine(trial, ORACLES)
        if errors[0] is not None and all(errors) and errors[0].is_internal and not found:
            raise _SkippedError(f"Spark cannot run it unoptimized: {errors[0].message.strip()}")
        result.inputs += len(errors)
        result.inputs_with_result += errors.count(None)
        return found

    def _compare(self, trial: Trial, twin: Twin, result: QueryResult) -> list[Candidate]:
        executor, generated = trial.executor, self._generated_rows(trial, twin.accepting.executor.tree)
        executor.use([*executor.databases, *twin.witnesses(trial.question), *generated])
        found = examine(trial, [VersionOracle])
        result.inputs += len(executor.databases)
        result.inputs_with_result += sum(
            not twin.new.outcome(Way.AS_CONFIGURED, i).error for i in executor.smallest_first
        )
        return found
