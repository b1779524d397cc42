"""A case through the gate on a patched Spark and on its base, so that the patch answers only for what it changes."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from verifier.checks.against.changes import changes_in
from verifier.checks.against.twin import Side, Twin
from verifier.checks.faults import kinds_of_fault, lab_of
from verifier.checks.subject import EVERY_RULE, Peer, Subject
from verifier.checks.trial import Suspect, Trial
from verifier.ir.case import Case, Database
from verifier.smt.prover import Question
from verifier.spark.session import Spark


class PatchTrial(Trial):
    def __init__(
        self, spark: Spark, subject: Subject, case: Case, databases: Sequence[Database], question: Question
    ) -> None:
        super().__init__(spark, subject, case, databases, question)
        assert subject.base is not None
        self._base = subject.base
        self._patched = Peer("", spark.build, subject.on, subject.watch if subject.named else ())
        self._old = lab_of(self._base, self.lab, databases)
        self._twin = Twin(Side(self.lab, subject.on), Side(self._old, self._base.setup))

    def close(self) -> None:
        super().close()
        self._old.close()

    def prove_and_run(self) -> None:
        self.lab.databases += self._twin.witnesses(self._question)
        super().prove_and_run()
        self._old.use(self.lab.databases)

    def judge(self) -> None:
        super().judge()
        if self._twin.old.is_rejected:
            return
        self.verdicts.differs_from_base = self._twin.plans_differ
        suspects = [self._weighed(suspect) for suspect in self.suspects if suspect.status != "fixed"]
        kinds = [
            (kinds_of_fault(self._old, self._base, i), kinds_of_fault(self.lab, self._patched, i))
            for i in range(len(self.lab.databases))
        ]
        broken = [db for db, (old, new) in zip(self.lab.databases, kinds, strict=True) if new - old]
        mended = [db for db, (old, new) in zip(self.lab.databases, kinds, strict=True) if old and not new]
        # A trial reports the smallest rows only, and an old bug on those would hide a new one on others.
        if broken and any(suspect.fault.spared_by is None for suspect in suspects):
            suspects += map(self._weighed, self._retried(self.lab.spark, self._subject, broken))
        if mended:
            suspects += self._fixed(mended)
        changes = changes_in(self._twin, self._base, as_written=True)
        self.suspects = [*suspects, *(replace(change, subject=self._subject.name) for change in changes)]

    def _weighed(self, suspect: Suspect) -> Suspect:
        index = next(i for i, database in enumerate(self.lab.databases) if database is suspect.databases[0])
        fault = suspect.fault
        if fault.kind in kinds_of_fault(self._old, self._base, index, fault):
            return replace(suspect, status="unrelated")
        own = suspect.status == "unrelated" and not fault.order_dependent
        return replace(suspect, fault=replace(fault, spared_by=self._base), status="new" if own else suspect.status)

    def _retried(self, spark: Spark, subject: Subject, databases: list[Database]) -> list[Suspect]:
        trial = Trial(spark, subject, self.lab.case, databases, self._question)
        with trial.lab:
            trial.prove_and_run()
            trial.judge()
        return [s for s in trial.suspects if s.status != "fixed" and any(db is s.databases[0] for db in databases)]

    def _fixed(self, databases: list[Database]) -> list[Suspect]:
        base = self._base
        subject = replace(self._subject, watch=base.watch or EVERY_RULE, on=base.setup, off=None, narrow={}, base=None)
        return [
            replace(suspect, fault=replace(suspect.fault, spared_by=self._patched), status="fixed", home=base.build)
            for suspect in self._retried(self._old.spark, subject, databases)
            # Any change of a plan moves some error that Spark promises nothing about.
            if suspect.status == "new" or not suspect.fault.order_dependent
        ]
