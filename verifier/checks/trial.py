"""One case, in one mode, through the gate: trace, prove, run, judge."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from verifier.checks.blame import diagnose, in_step, switchless
from verifier.checks.cause import changes
from verifier.checks.faults import BACKEND, Fault, Sighting, described, is_wrong
from verifier.checks.lab import Lab, around, generated, interpreted
from verifier.checks.subject import Subject
from verifier.checks.tally import Verdicts
from verifier.ir.case import Case, Database
from verifier.ir.constraints import conforming
from verifier.smt.prover import Proof, Question, prove
from verifier.spark.results import Planned, Step, short_name
from verifier.spark.session import Build, Setup, Spark


@dataclass(frozen=True)
class Suspect:
    """A fault as it was met: not yet minimized, nor confirmed by an ordinary query."""

    fault: Fault
    status: str
    case: Case
    databases: tuple[Database, ...]
    """The first shows the fault. The others may show it in a smaller query."""
    reference: Setup
    changes: frozenset[str] = frozenset()
    subject: str | None = None
    source: str | None = None
    line: int | None = None
    home: Build | None = None
    """Where it shows, if not on the Spark under check."""
    function: str | None = None


def suspect(lab: Lab, sighting: Sighting, status: str, subject: str | None = None) -> Suspect:
    first = lab.databases[sighting.index]
    databases = (first, *(db for db in lab.databases if db is not first))
    return Suspect(sighting.fault, status, lab.case, databases, lab.reference, changes(lab, sighting), subject)


def disagreement(lab: Lab, step: Step, index: int) -> str:
    return (
        f"THE MODEL AND SPARK DISAGREE. A step of {short_name(step.rule)} was proved, yet Spark's interpreter runs its "
        f"two sides differently. Please report this case:\n{lab.case.text(lab.databases[index])}"
    )


class Trial:
    """Its three phases each end by asking Spark for something, so several trials can overlap."""

    def __init__(
        self, spark: Spark, subject: Subject, case: Case, databases: Sequence[Database], question: Question
    ) -> None:
        self._subject = subject
        self._question = replace(question, intolerant=subject.intolerant)
        self.lab = lab = Lab(spark, case, databases, subject.reference, strict=question.keep_errors)
        self._off = subject.off and lab.optimized(subject.off, subject.watch)
        self._on = lab.optimized(subject.on, subject.watch, subject.narrow, trees=True)
        self._proofs: list[tuple[Step, Proof]] = []
        self.verdicts = Verdicts()
        self.suspects: list[Suspect] = []

    def close(self) -> None:
        self.lab.close()

    def prove_and_run(self) -> None:
        lab, on = self.lab, self._on.value
        for step in on.steps:
            if step.before is None or step.after is None:
                proof = Proof("unknown", reason="the rule threw")
            else:
                proof = prove(step.before, step.after, self._question)
            self._proofs.append((step, proof))
            lab.databases += [conforming(witness, lab.case.tables) for witness in proof.witnesses]
        handles = [on.handle, *([self._off.value.handle] if self._off and (on.steps or self._subject.untraced) else [])]
        finals = [run for handle in handles for run in (interpreted(handle), generated(handle))]
        lab.start(
            lab.written, *finals, *(run for step, proof in self._proofs if self._is_run(proof) for run in around(step))
        )

    def _is_run(self, proof: Proof) -> bool:
        """Under `--all` a proved step is run only as part of the whole query, which has a dozen of them."""
        return self._subject.named or proof.verdict == "unknown" or bool(proof.witnesses)

    def judge(self) -> None:
        lab, verdicts, on = self.lab, self.verdicts, self._on.value
        off = self._off.value if self._off and (on.steps or self._subject.untraced) else None
        verdicts.toggled = off is not None and off.digest != on.digest
        verdicts.fired_when_off = off is not None and bool(off.steps)
        filled = [i for i, db in enumerate(lab.databases) if any(db.values()) or not db]
        verdicts.rows = len(filled)
        verdicts.rows_with_result = sum(not lab.outcome(generated(on.handle), i).error for i in filled)
        explained = {index for step, proof in self._proofs for index in self._judge_step(step, proof)}
        self._judge_run(on, off, explained)
        if sighting := switchless(lab, self._subject.on, self._proofs, verdicts.warnings.append):
            self._judge_other_rule(sighting, "unrelated")
        if off is not None:
            self._judge_without(off, on)

    def _report(self, sighting: Sighting, status: str) -> None:
        self.suspects.append(suspect(self.lab, sighting, status, self._subject.name))

    def _judge_other_rule(self, sighting: Sighting, status: str) -> None:
        """The model has named a rule, which has this status unless it is under check too."""
        if not self._subject.named or sighting.fault.blame in map(short_name, self._subject.watch):
            self._refute(sighting, None)
        else:
            self._report(sighting, status)

    def _judge_step(self, step: Step, proof: Proof) -> Iterator[int]:
        """Gives the databases on which the step is wrong."""
        lab, subject, verdicts = self.lab, self._subject, self.verdicts
        verdicts.note(step.rule, proof.verdict)
        if proof.assumptions:
            verdicts.assumptions[step.rule] = sorted({*verdicts.assumptions.get(step.rule, ()), *proof.assumptions})
        if proof.reason:
            verdicts.reasons[step.rule] = proof.reason
        # What the rules do inside a subquery is theirs to answer for, and the whole run is diagnosed if need be.
        if not self._is_run(proof) or (not subject.named and short_name(step.rule) == "OptimizeSubqueries"):
            return
        before, after = around(step)
        final = interpreted(self._on.value.handle)
        kinds = lab.first_differences(before, after, whole=not step.nested)
        for kind in kinds:
            wrong = [i for i in lab.by_size if lab.differs(before, after, i, whole=not step.nested) == kind]
            visible = [i for i in wrong if lab.differs(lab.written, final, i)]
            if not visible and not lab.run(after).planned and step.error is None:
                continue  # A plan between two rules need not be one that can run.
            # A wrong value takes other rows to whatever raises or draws further up. That is the same fault.
            if kind != "wrong-result" and "wrong-result" in kinds:
                yield from wrong
                continue
            telling = [i for i in visible if lab.outcome(lab.written, i).cells != lab.outcome(final, i).cells]
            index = (telling or visible or wrong)[0]
            fault = Fault(
                kind, short_name(step.rule), subject.on, step.rule, tuple(subject.narrow.items()), visible=bool(visible)
            )
            sighting = in_step(lab, fault, step, index)
            yield from wrong
            if sighting.step is None:
                self._report(sighting, "unrelated")
                continue
            if sighting.fault.by_model:
                self._judge_other_rule(sighting, "exposed")
                continue
            if not telling:
                sighting = replace(sighting, fault=replace(sighting.fault, shows_value=False))
            self._refute(sighting, proof)

    def _refute(self, sighting: Sighting, proof: Proof | None) -> None:
        assert sighting.step is not None
        if not self._subject.named or sighting.step.rule in self._subject.watch:
            self.verdicts.note(sighting.step.rule, "refuted")
        if proof is not None and proof.verdict == "proved" and not proof.takes_declarations_on_trust:
            self.verdicts.warnings.append(disagreement(self.lab, sighting.step, sighting.index))
        excused = sighting.fault.order_dependent and not self._subject.named
        self._report(sighting, "order-dependent" if excused else "new")

    def _wrong(self, planned: Planned, but: set[int]) -> list[int]:
        """One database for each way in which the plan goes wrong."""
        lab = self.lab
        runs = interpreted(planned.handle), generated(planned.handle)
        found = {index for run in runs for index in lab.first_differences(lab.written, run).values()}
        return sorted(found - but)

    def _judge_run(self, on: Planned, off: Planned | None, explained: set[int]) -> None:
        lab, subject = self.lab, self._subject
        for index in self._wrong(on, explained):
            sighting = diagnose(lab, subject.on, on.handle, index)
            only_when_on = off is not None and not is_wrong(lab, off.handle, index)
            if only_when_on and (own := self._own_fault(sighting, on, index)):
                self._report(own, "new")
            elif sighting is None:
                continue
            elif sighting.fault.rule in subject.narrow:
                self._report(sighting, "unrelated")
            elif only_when_on:
                self._report(replace(sighting, fault=replace(sighting.fault, spared=subject.off)), "exposed")
            elif sighting.fault.by_model:
                self._judge_other_rule(sighting, "unrelated")
            elif sighting.step and (not subject.named or sighting.step.rule in subject.watch):
                position = int(sighting.step.handle.rpartition("/")[2])
                self._refute(sighting, None if subject.named else self._proofs[position][1])
            else:
                self._report(sighting, "unrelated")

    def _own_fault(self, sighting: Sighting | None, on: Planned, index: int) -> Sighting | None:
        """The run is wrong only with the rule on, though no step was seen to be. It may still be the rule's doing."""
        lab, subject = self.lab, self._subject
        if sighting is not None and sighting.fault.blame in map(short_name, subject.watch) and not subject.narrow:
            return sighting
        kind = lab.differs(lab.written, generated(on.handle), index)
        if kind is None or (sighting is not None and sighting.fault.order_dependent):
            return None
        # An expression of the rule's own, whose generated code is wrong.
        own_code = any(
            "." in node.op and sighting is not None and sighting.fault.rule is None
            for step in on.steps
            if step.after
            for node in step.after.nodes()
        )
        physical = subject.untraced and (sighting is None or sighting.fault.blame == BACKEND)
        if not own_code and not physical:
            return None
        fault = Fault(kind, short_name(subject.watch[0] if own_code else subject.name), subject.on, spared=subject.off)
        return described(lab, fault, lab.written, generated(on.handle), index, None)

    def _judge_without(self, off: Planned, on: Planned) -> None:
        assert self._subject.off is not None
        for index in self._wrong(off, set()):
            if not is_wrong(self.lab, on.handle, index) and (
                found := diagnose(self.lab, self._subject.off, off.handle, index)
            ):
                self._report(replace(found, fault=replace(found.fault, spared=self._subject.on)), "fixed")
