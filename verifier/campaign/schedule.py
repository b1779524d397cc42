"""Runs the gate: batches of cases for each subject, until there are enough or time is up."""

from __future__ import annotations

import math
import time
from collections.abc import Iterable, Sequence
from contextlib import closing
from dataclasses import dataclass
from itertools import count, takewhile

from verifier.campaign.batches import CheckedCase, Runner
from verifier.campaign.cases.kept import Keeper
from verifier.campaign.coverage import by_rule
from verifier.campaign.options import Options
from verifier.campaign.order import BATCH_OF_ALL, SMALL_BATCH, batch_span, largest_batch
from verifier.campaign.records import REPLAY, BatchRecord, SubjectRecord
from verifier.campaign.replay import stored_examples
from verifier.campaign.totals import CampaignResult, Totals
from verifier.campaign.workers import Batch, Source, Workers
from verifier.oracles.kinds import Visibility
from verifier.oracles.subject import Scope, Subject
from verifier.progress import Activity
from verifier.spark.bytecode import RuleBranches
from verifier.spark.results import short_name
from verifier.spark.session import Spark
from verifier.spark.warm_up import warm_up
from verifier.triage.allowance import Allowance
from verifier.triage.baseline import Known
from verifier.triage.candidate import Candidate
from verifier.triage.finding import Status

ENOUGH_FIRED = 200
_AHEAD = 5
_SHARE_FOR_CASES, _SHARE_FOR_ALL = 0.95, 1.03
"""Of the budget. What was found last is minimized and confirmed after the last case."""


@dataclass(frozen=True)
class Target:
    subject: Subject
    source: Source
    rows: tuple[str, ...]
    """Its lines in the table."""
    most: int
    """How many cases it gets by default, if it has not fired often enough before that."""
    must_satisfy_solver: tuple[str, ...] = ()
    branches: tuple[RuleBranches, ...] = ()
    patched: tuple[str, ...] = ()

    @property
    def is_named(self) -> bool:
        return self.subject.scope is Scope.RULE

    @property
    def record(self) -> SubjectRecord:
        subject = self.subject
        base, is_excludable = subject.base.name if subject.base else None, subject.off is not None
        fields = subject.name, subject.watch, self.rows, self.is_named, is_excludable, base
        return SubjectRecord(*fields, self.must_satisfy_solver, subject.hooks, self.branches, self.patched)


@dataclass(frozen=True)
class Extent:
    examples: int | None = None
    budget: float | None = None
    shard: tuple[int, int] | None = None
    """Which one, counted from 1, and of how many."""


class Campaign:
    def __init__(
        self,
        spark: Spark,
        targets: Sequence[Target],
        extent: Extent,
        options: Options,
        started: float,
        keeper: Keeper | None,
    ) -> None:
        """`started` is when the command did, by the wall clock."""
        self._spark, self._targets, self._extent, self._options = spark, targets, extent, options
        self._shard, self._shards = extent.shard or (1, 1)
        self._started, self._keeper = started, keeper
        budget = extent.budget or math.inf
        self._deadline = started + _SHARE_FOR_CASES * budget
        self._triage = options.triage_queue(
            spark, Allowance(budget * options.jobs, ends=started + _SHARE_FOR_ALL * budget)
        )
        self._totals = Totals([target.record for target in targets], self._triage.deduplicator)
        self._next_batch = [0] * len(targets)
        self._has_ended = False
        self._workers: Workers | None = None
        self.replayed: list[Known] = []
        self.records: list[BatchRecord] = []
        """Kept only by a shard."""

    def run(self) -> None:
        subjects = range(len(self._targets))
        if self._options.jobs > 1 and self._begins_alone:
            warm_up(self._spark)
        for subject in subjects:
            self._replay(subject)
        with closing(Workers(self._spark, self._options)) as self._workers:
            # Subjects take turns, so that an early end leaves none out.
            for number in count():
                if not any(self._size(subject, later) for subject in subjects for later in self._turns_from(number)):
                    break
                for subject in subjects:
                    for batch in self._own([(subject, number)]):
                        self._options.progress(Activity(f"generating cases for {batch.subject.name}"))
                        self._take(subject, number, self._workers.results(batch, self._after(subject, number)))
                    self._next_batch[subject] = number + 1
        self._has_ended = True

    def _turns_from(self, number: int) -> range:
        """When time is up, a worker may be further on than a batch that nobody began."""
        return range(number, number + 1 + (_AHEAD * self._options.jobs * self._shards if self._extent.budget else 0))

    def result(self) -> CampaignResult:
        """It may be asked for after `run` was cut short."""
        self._triage.abandon()
        return self._totals.result(self.replayed, is_whole=self._has_ended and self._extent.shard is None)

    def not_reached(self) -> list[str]:
        unfinished = [i for i, number in enumerate(self._next_batch) if self._size(i, number)]
        return [
            f"the rest of {activity.task} (it had {activity.amount})" if self._totals.counts[i].cases else activity.task
            for i, activity in zip(unfinished, map(self._activity, unfinished), strict=True)
        ]

    def _replay(self, position: int) -> None:
        target = self._targets[position]
        subject = target.subject
        rules = {short_name(subject.name), *map(short_name, subject.watch)}
        entries = [e for e in self._options.baseline if not e.function and (e.blame in rules or not target.is_named)]
        self.replayed += entries
        if entries and self._shard == 1:
            runner = Runner(self._spark, subject, self._options.modes, self._options.question)
            # One at a time, so that a case which takes Spark down does not end the replay of the others.
            examples = stored_examples(self._spark, subject.on, entries)
            self._take(position, REPLAY, (checked for example in examples for checked in runner.run([example])))

    def _own(self, turns: Iterable[tuple[int, int]]) -> list[Batch]:
        """The batches of those (subject, number) that are this shard's, and still wanted."""
        return [
            Batch(target.subject, target.source, number, size, self._span(subject, number).start, self._deadline)
            for subject, number in turns
            if (subject + number) % self._shards == self._shard - 1 and (size := self._size(subject, number))
            for target in [self._targets[subject]]
        ]

    def _span(self, subject: int, number: int) -> range:
        """By default a named rule may stop at any batch, so those stay small."""
        is_default = self._extent.examples is None and self._extent.budget is None
        of_a_rule = SMALL_BATCH if is_default else largest_batch(self._extent.budget)
        return batch_span(number, of_a_rule if self._targets[subject].is_named else BATCH_OF_ALL)

    def _after(self, subject: int, number: int) -> list[Batch]:
        """The batches that are likely to follow."""
        if self._begins_alone and number == 0:
            return []
        width = len(self._targets)
        turns = range(subject + 1, subject + 1 + _AHEAD * self._options.jobs * self._shards)
        places = ((turn % width, number + turn // width) for turn in turns)
        return self._own(place for place in places if not self._will_have_enough(*place))

    @property
    def _begins_alone(self) -> bool:
        """Most wrong rules fail within their first cases, which a worker that starts beside them would slow down."""
        return len(self._targets) == 1 and self._stops_early(0)

    def _stops_early(self, subject: int) -> bool:
        return self._extent == Extent() and self._targets[subject].is_named

    def _will_have_enough(self, subject: int, number: int) -> bool:
        """Before that batch, if the rule goes on firing as often as it has."""
        counts = self._totals.counts[subject]
        return self._stops_early(subject) and number * SMALL_BATCH * counts.telling >= ENOUGH_FIRED * max(
            counts.cases, 1
        )

    def _size(self, subject: int, number: int) -> int:
        target, examples, budget = self._targets[subject], self._extent.examples, self._extent.budget
        span, key = self._span(subject, number), (target.subject.name, number)
        is_late = number > 0 and time.time() > self._deadline and not (self._workers and self._workers.has_begun(key))
        if subject in self._totals.given_up or is_late:
            return 0
        if budget and not examples:
            return len(span)
        if self._stops_early(subject) and (
            self._totals.counts[subject].telling >= ENOUGH_FIRED or self._is_decided(subject)
        ):
            return 0
        return len(range(span.start, min(span.stop, examples or target.most)))

    def _is_decided(self, subject: int) -> bool:
        findings, name = self._triage.deduplicator.result().findings, self._targets[subject].subject.name
        return not self._options.exhaustive and any(f.status is Status.NEW and f.rule == name for f in findings)

    def _take(self, subject: int, number: int, cases: Iterable[CheckedCase]) -> None:
        batch = BatchRecord(subject, number)
        may_stop = self._stops_early(subject) and number != REPLAY and not self._options.exhaustive
        for case in cases:
            self._triage.add(case.candidates)
            self._totals.add_case(batch, case.record)
            batch.cases.append(case.record)
            self._keep(subject, case)
            if number != REPLAY:
                self._options.progress(self._activity(subject))
            if may_stop and any(map(_shows_wrong_rows, case.candidates)):
                self._resolve(batch)
                if self._is_decided(subject):
                    break
        self._resolve(batch)
        self._totals.end_batch(batch)
        if self._extent.shard:
            self.records.append(batch)

    def _resolve(self, batch: BatchRecord) -> None:
        for triaged in self._triage.resolve():
            if triaged.resolution:
                batch.resolutions[len(batch.signatures)] = triaged.resolution
            batch.signatures.append(triaged.signature)

    def _keep(self, subject: int, case: CheckedCase) -> None:
        if self._keeper and case.novel:
            taken = by_rule(int(case.record.branches, 16), self._targets[subject].branches)
            branches = {f"{short_name(rule.rule)}@{rule.digest}": bits for rule, bits in taken}
            self._keeper.offer(case.record.key, case.novel, branches, case.outlines)

    def _activity(self, subject: int) -> Activity:
        target, counts, extent = self._targets[subject], self._totals.counts[subject], self._extent
        name = target.subject.name
        if extent.budget and not extent.examples:
            seconds = round(time.time() - self._started)
            return Activity(name, seconds, max(1, round(extent.budget)), "seconds", f"{counts.cases} cases")
        most = extent.examples or target.most
        spans = takewhile(lambda span: span.start < most, (self._span(subject, number) for number in count()))
        own = [span for number, span in enumerate(spans) if (subject + number) % self._shards == self._shard - 1]
        total = sum(min(span.stop, most) - span.start for span in own)
        may_stop_sooner = self._stops_early(subject) and total > ENOUGH_FIRED
        note = f"or until it has fired on {ENOUGH_FIRED} ({counts.telling} so far)" if may_stop_sooner else ""
        return Activity(name, counts.cases, total, "cases", note)


def _shows_wrong_rows(candidate: Candidate) -> bool:
    """No later case could show the fault more plainly."""
    mismatch = candidate.mismatch
    return candidate.status is Status.NEW and mismatch.visibility >= Visibility.ROWS and not mismatch.order_dependent
