"""Gathers what a user's queries showed, in their order, and makes findings of it."""

from __future__ import annotations

from collections import Counter
from dataclasses import replace

from verifier.campaign.job_counts import JobCounts, hook_results
from verifier.campaign.options import Options
from verifier.commands.query_examiner import Examined, QueryExaminer
from verifier.commands.results import QueryResult, Results
from verifier.inputs.script import Level, Query, Remark
from verifier.oracles.subject import Subject
from verifier.spark.session import Spark
from verifier.triage.baseline import Known
from verifier.triage.grouping import SymptomKey


class QueryChecker:
    def __init__(self, spark: Spark, subject: Subject, options: Options, examples: int) -> None:
        self._spark, self._subject, self._options = spark, subject, options
        self.examiner = QueryExaminer(spark, subject, options, examples)
        self._triage = options.triage_queue(spark)
        self._queries: list[tuple[QueryResult, list[SymptomKey]]] = []
        self._private_sources: set[str] = set()
        self._jobs, self._changed_by = JobCounts(), Counter[str]()
        self._errors: list[str] = []
        self._doubts: list[str] = []
        self._warnings: list[str] = []

    def take(self, source: str, item: Query | Remark, examined: Examined | None = None) -> str:
        """Examines the item unless that has been done. Gives its verdict, or nothing for a note."""
        where = f"{source}, line {item.line}"
        if isinstance(item, Remark) and item.level is Level.NOTE:
            self._warnings.append(f"{where}: {item.text}")
            return ""
        examined, symptoms = examined or self.examiner.examine(source, item), list[SymptomKey]()
        self._add(examined)
        self._queries.append((examined.result, symptoms))
        resolved = self._triage.resolve()
        symptoms += [triaged.symptom for triaged in resolved if triaged.symptom]
        is_unsure = any(triaged.resolution and triaged.resolution.doubt for triaged in resolved)
        return f"{where}: {self._verdict(examined, symptoms, is_unsure=is_unsure)}"

    def _add(self, examined: Examined) -> None:
        if examined.is_private:
            self._private_sources.add(examined.result.source)
        self._triage.add(examined.candidates)
        self._jobs.add(examined.jobs)
        self._changed_by.update(examined.hooks)
        self._errors += examined.errors
        self._doubts += examined.doubts
        self._warnings += examined.warnings

    def _verdict(self, examined: Examined, symptoms: list[SymptomKey], *, is_unsure: bool) -> str:
        if symptoms:
            grouped, source = self._triage.deduplicator.result(), examined.result.source
            ids = {grouped.ids[symptom] for symptom in symptoms}
            own = (finding for finding in grouped.findings if finding.id in ids and finding.source == source)
            return "; ".join(f"[{finding.status}] {finding.kind} of {finding.blame}" for finding in own)
        if examined.result.skipped is not None:
            return "error" if examined.errors else "skipped"
        return "inconclusive" if examined.doubts or is_unsure else "no finding"

    @property
    def reproduced(self) -> set[Known]:
        return self._triage.deduplicator.result().reproduced

    def results(self) -> Results:
        """It may be asked for after `take` was cut short."""
        if unfinished := self.examiner.unfinished:
            self.examiner.unfinished = None
            self._add(unfinished)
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
