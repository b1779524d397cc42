"""Minimizes and confirms one candidate. It ends as a finding, or as a reason why the run is inconclusive."""

from __future__ import annotations

import math
from bisect import bisect_left
from dataclasses import dataclass, field, replace

from verifier.oracles.compare.comparator import Comparator
from verifier.oracles.crash import DeathOracle
from verifier.oracles.jobs.oracle import JobOracle
from verifier.oracles.kinds import Visibility
from verifier.oracles.screen import differing_databases
from verifier.progress import Activity, Progress, silent
from verifier.spark.errors import RequestError
from verifier.spark.jvm import SparkDiedError
from verifier.spark.session import Spark
from verifier.triage.allowance import Allowance
from verifier.triage.building import FindingBuilder
from verifier.triage.candidate import Candidate
from verifier.triage.confirm.confirmation import confirm, shows_end_to_end
from verifier.triage.confirm.remedies import restores_own_query, with_own_remedy
from verifier.triage.finding import Confirmation, Status
from verifier.triage.recheck import recheck
from verifier.triage.reduce.minimizer import TIME_LIMIT, Test, minimize
from verifier.triage.signature import Resolution

_END_TO_END_TRIES = 3
"""For one case, of the databases that show the mismatch in memory."""
_LIKELY_DATABASES = 3
_JOBS_FOR_AN_ASIDE = 30
"""To minimize a fault that only real jobs show, and that does not fail the run."""


class _NotRepeatableError(Exception):
    pass


@dataclass(frozen=True)
class Resolver:
    spark: Spark
    builder: FindingBuilder
    strict: bool = False
    seconds: float = TIME_LIMIT
    progress: Progress = silent
    allowance: Allowance = field(default_factory=Allowance)

    def resolve(self, candidate: Candidate) -> Resolution:
        mismatch = candidate.mismatch
        if isinstance(mismatch.oracle, DeathOracle):
            return Resolution(self.builder.as_found(candidate, Confirmation.UNTRIED), changes=candidate.cause.terms)
        self.progress(Activity(f"minimizing the {mismatch.kind} of {mismatch.blame}"))
        found, why = None, "an end-to-end run did not show it"
        try:
            found = self._minimized_and_confirmed(candidate)
        except _NotRepeatableError:
            why = "the unoptimized query gives another result each time that it is run"
        except (SparkDiedError, RequestError) as error:
            why = f"confirming it failed: {error}"
        found = found or Resolution(
            self.builder.as_found(candidate, Confirmation.MEMORY), changes=candidate.cause.terms
        )
        assert found.finding is not None
        # What is someone else's fault must not block the run, whether or not it is confirmed.
        if found.finding.confirmed_by is not Confirmation.MEMORY or not candidate.status.fails(strict=self.strict):
            return found
        origin = candidate.origin
        where = f"{origin.source}, line {origin.line}: " if origin.source else ""
        seen = "in one real job" if isinstance(mismatch.oracle, JobOracle) else "on rows in memory"
        doubt = f"{where}Spark showed the {mismatch.kind} ({mismatch.blame}) {seen}, but {why}"
        return Resolution(doubt=f"{doubt}:\n{found.finding.sql}", changes=found.changes)

    def _minimized_and_confirmed(self, candidate: Candidate) -> Resolution | None:
        is_seen = self._differing_by_reference(replace(candidate, databases=candidate.databases[:1]))
        test = self._screened if is_seen else self._in_memory
        history, minimal = self._minimized(with_own_remedy(candidate, self._spark_of(candidate)), test)
        found = self._confirmed(history[-1], candidate, minimal=minimal)
        if self._is_convincing(found, candidate):
            return found
        # Minimizing can end where a scan skips the rows, or where an empty table leaves a join nothing to run.
        start = self._last_shown_end_to_end(history) or self._on_other_rows(candidate)
        if start is None:
            return found
        history, minimal = self._minimized(start, self._end_to_end)
        again = self._confirmed(history[-1], candidate, minimal=minimal)
        return again or self._confirmed(start, candidate, minimal=False) or found

    def _is_convincing(self, found: Resolution | None, candidate: Candidate) -> bool:
        confirmed_by = found.finding.confirmed_by if found and found.finding else Confirmation.MEMORY
        if confirmed_by is Confirmation.STEP:
            return candidate.mismatch.visibility is Visibility.STEP or candidate.status is not Status.NEW
        return confirmed_by is Confirmation.QUERY

    def _minimized(self, candidate: Candidate, test: Test) -> tuple[list[Candidate], bool]:
        is_worth_less = candidate.mismatch.oracle.is_costly and not candidate.status.fails(strict=self.strict)
        most_tests = _JOBS_FOR_AN_ASIDE if is_worth_less else math.inf
        with self.allowance.turn(candidate.mismatch.kind) as seconds:
            outline = self._spark_of(candidate).outline
            result = minimize(candidate, test, outline, seconds=min(self.seconds, seconds), most_tests=most_tests)
        return result.history, result.minimal

    def _last_shown_end_to_end(self, history: list[Candidate]) -> Candidate | None:
        """Found by bisection: once a cut has lost it, later ones seldom bring it back."""
        lost = bisect_left(history, True, key=lambda candidate: self._end_to_end(candidate) is None)
        return history[lost - 1] if lost else None

    def _on_other_rows(self, candidate: Candidate) -> Candidate | None:
        largest_first = tuple(sorted(candidate.databases, key=lambda database: -sum(map(len, database.values()))))
        first = self._end_to_end(replace(candidate, databases=largest_first))
        return None if first is None else replace(candidate, databases=largest_first[first:])

    def _spark_of(self, candidate: Candidate) -> Spark:
        return self.spark.other(candidate.home) if candidate.home else self.spark

    def _in_memory(self, candidate: Candidate) -> int | None:
        with candidate.executor(self._spark_of(candidate)) as executor:
            found = recheck(candidate, Comparator(executor, strict=self.strict))
        return found.index if found else None

    def _differing_by_reference(self, candidate: Candidate) -> list[int]:
        """The databases on which the reference interpreter sees the optimizer change the answer."""
        mismatch = candidate.mismatch
        if mismatch.step is None or mismatch.visibility is Visibility.STEP or candidate.case.frame:
            return []
        with candidate.executor(self._spark_of(candidate)) as executor:
            return differing_databases(executor, executor.optimized(mismatch.setup).value)

    def _screened(self, candidate: Candidate) -> int | None:
        """Most cuts lose the mismatch, and the reference interpreter says so in a tenth of the time."""
        likely = self._differing_by_reference(candidate)[:_LIKELY_DATABASES]
        found = (
            self._in_memory(replace(candidate, databases=tuple(candidate.databases[i] for i in likely)))
            if likely
            else None
        )
        return None if found is None else likely[found]

    def _end_to_end(self, candidate: Candidate) -> int | None:
        start = 0
        for _ in range(_END_TO_END_TRIES):
            rest = candidate.databases[start:]
            if not rest or (offset := self._in_memory(replace(candidate, databases=rest))) is None:
                break
            with replace(candidate, databases=(rest[offset],)).executor(self._spark_of(candidate)) as executor:
                comparator = Comparator(executor, strict=self.strict)
                if (found := recheck(candidate, comparator)) and shows_end_to_end(found, comparator):
                    return start + offset
            start += offset + 1
        return None

    def _confirmed(self, candidate: Candidate, original: Candidate, *, minimal: bool) -> Resolution | None:
        """None if it does not show on its first database alone."""
        with replace(candidate, databases=candidate.databases[:1]).executor(self._spark_of(candidate)) as executor:
            comparator = Comparator(executor, strict=self.strict)
            if (mismatch := recheck(candidate, comparator)) is None:
                return None
            if not mismatch.oracle.is_repeatable(mismatch, comparator):
                raise _NotRepeatableError
            evidence, fresh = (
                confirm(candidate, mismatch, comparator),
                Candidate.of(mismatch, comparator, candidate.status),
            )
        if evidence.workaround and not restores_own_query(original, evidence.workaround, self._spark_of(original)):
            evidence = replace(evidence, workaround=(), partial_remedy=evidence.workaround)
        small = replace(candidate, mismatch=fresh.mismatch, cause=fresh.cause, plans=fresh.plans)
        return Resolution(self.builder.from_candidate(small, evidence, minimal=minimal), changes=small.cause.terms)
