"""One case in one ANSI mode, with the plans, proofs and runs that the oracles look at."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from copy import copy
from dataclasses import replace
from functools import cached_property

from verifier.ir.case import Case, Database, Statement
from verifier.ir.constraints import conforming
from verifier.ir.layout import Layout
from verifier.ir.verdict import Verdict
from verifier.oracles.compare.comparator import Comparator
from verifier.oracles.compare.twin import Twin
from verifier.oracles.economy import Economy
from verifier.oracles.job_rows import pooled
from verifier.oracles.screen import Screen
from verifier.oracles.subject import Scope, Subject
from verifier.smt.prove.prover import Proof, Question
from verifier.smt.prove.solver import BRIEF
from verifier.smt.prove.steps import prove_expressions, prove_step
from verifier.spark.errors import AnalyzerCrashError, RefusedError, RejectedError
from verifier.spark.executor import Executor, around, both_backends, by_reference, generated
from verifier.spark.outcomes import Job, Outcome
from verifier.spark.results import Planned, Step
from verifier.spark.session import Spark

_OTHER_AIM = "the case was written for another rule, so this step was only tried expression by expression"


class Trial:
    """Making one, and `prepare`, each end by asking Spark for something. So several trials can overlap."""

    def __init__(
        self, spark: Spark, subject: Subject, case: Case, databases: Sequence[Database], question: Question
    ) -> None:
        self.subject, self.setup = subject, subject.on
        self.question = replace(question, intolerant=subject.intolerant)
        self._plan_in(Executor(spark, case, databases, subject.reference))
        self.proofs: list[tuple[Step, Proof]] = []
        self.analysis_error: RejectedError | None = None
        """Analysis crashed, or the subject's code rejected a query that Spark takes without it, or the base does."""
        self.has_users_rows = False
        """They are the first database."""
        self.explained: set[int] = set()
        """The databases whose wrong answer an oracle has accounted for."""
        self.doubts: list[str] = []
        """What was seen that is no mismatch, and still keeps the run from passing."""
        self.warnings: list[str] = []
        self.history: tuple[Statement, ...] | None = None
        """How the case's script made its tables, if it has one."""
        self.declared_layouts: Mapping[str, Layout] = {}
        self.budget, self.gets_jobs = subject.budget, False
        self.economy: Economy | None = None
        self.screen: Screen | None = None
        self.has_new_shape = True
        """Otherwise no code is generated for it, and it is not run with the subject off."""
        self.aim: str | None = None
        """The rule that the case was written for, under `--all`."""
        self.jobs: list[Job] = []
        """The real jobs that the oracles have run."""

    def _plan_in(self, executor: Executor) -> None:
        subject, self.executor = self.subject, executor
        self.comparator = Comparator(executor, strict=self.question.keep_errors)
        self._off = executor.optimized(subject.off, subject.watch) if subject.off else None
        self._planned = executor.optimized(
            subject.on, subject.watch, subject.narrow, trees=True, hooks=subject.is_tried_on_files, cover=subject.cover
        )
        self.twin = Twin(self.comparator, subject.on, subject.base) if subject.base else None

    def __enter__(self) -> Trial:
        return self

    def __exit__(self, *exception: object) -> None:
        self.executor.close()

    @property
    def planned(self) -> Planned:
        return self._planned.value

    @property
    def planned_off(self) -> Planned | None:
        """With the subject switched off, where that may give another plan."""
        return self._off.value if self._off and (self.planned.steps or self.subject.untraced) else None

    def analyze(self) -> bool:
        """Whether there is a plan. Raises RejectedError if the query is no valid SQL for this Spark."""
        if self._needs_users_rules():
            with self.executor as first:
                self._plan_in(Executor(first.spark, first.case, first.databases, self.subject.on))
        try:
            self.executor.analyze()
        except RejectedError as error:
            if not self._is_a_fault(error):
                raise
            self.analysis_error = error
            return False
        try:
            self._planned.wait()
        except RefusedError:
            raise
        except RejectedError as error:
            self.analysis_error = error
        return self.analysis_error is None

    def _is_a_fault(self, error: RejectedError) -> bool:
        """Otherwise it is Spark's verdict on the SQL, or the guard's."""
        if isinstance(error, RefusedError):
            return False
        return isinstance(error, AnalyzerCrashError) or (self.twin is not None and self.twin.old.is_accepted)

    def _needs_users_rules(self) -> bool:
        """A query that Spark takes only with the user's analysis rules has no meaning without them."""
        if self.subject.scope is Scope.RULE or self.executor.is_accepted:
            return False
        try:
            self._planned.wait()
        except RejectedError:
            return False
        return True

    def prepare(self) -> None:
        """Proves each step, adds the solver's witnesses to the databases, and starts the runs."""
        if not self.analyze():
            return
        executor, off = self.executor, self.planned_off
        self.proofs = [(step, self._prove(step)) for step in self.planned.steps]
        witnesses = [found for _, proof in self.proofs for found in self.witnesses_of(proof)]
        executor.use([*executor.databases, *(self.twin.witnesses(self.question) if self.twin else ()), *witnesses])
        is_unproved = any(proof.verdict is not Verdict.PROVED for _, proof in self.proofs)
        query, is_row_by_row = executor.case.query, self.comparator.tolerance.one_pass
        is_unseen = not self.proofs and self.subject.fires_on_files(self.planned)
        scale = self.economy.share if self.economy and not is_unseen else 1
        self.gets_jobs = self.budget.covers(
            query, unproved=is_unseen or (is_unproved and not is_row_by_row), scale=scale
        )
        if self.gets_jobs and executor.case.tables:
            executor.use([*executor.databases, pooled(executor, self.budget.random(query, "rows"))])
        plans = [self.planned, *filter(None, [off])]
        if self.economy and not self.twin and not self.subject.untraced:
            last = next((step.after for step in reversed(self.planned.steps) if not step.nested), None)
            self.has_new_shape = self.economy.generates_code_for(last or executor.tree)
            plans = plans if self.has_new_shape else plans[:1]
            sparingly = self.economy.spares_code and not witnesses
            self.screen = Screen(
                self.comparator, plans, self._steps_to_judge, generates_code=self.has_new_shape, sparingly=sparingly
            )
        else:
            steps = [run for step in self.steps_to_run for run in around(step)]
            executor.start(executor.unoptimized, *(run for plan in plans for run in both_backends(plan)), *steps)

    @cached_property
    def is_cleared(self) -> bool:
        """The screen saw all runs of the whole query agree."""
        return self.screen is not None and self.screen.clears_query

    @property
    def outcomes(self) -> list[Outcome]:
        """Of the optimized plan."""
        handle = self.planned.handle
        return self.executor.run(by_reference(handle) if self.is_cleared else generated(handle)).outcomes

    def is_in_focus(self, step: Step) -> bool:
        """Under `--all` a query has a dozen steps. Only those of one rule, and the user's, are proved as a whole."""
        return step.rule == self.aim or not self._is_one_of_many(step)

    def _is_one_of_many(self, step: Step) -> bool:
        """A step of Spark's own, in a case that was generated under `--all`."""
        is_users = any(hook.name == step.rule for hook in self.subject.hooks)
        return self.subject.scope is Scope.OPTIMIZER and self.economy is not None and not is_users

    def _prove(self, step: Step) -> Proof:
        if step.before is None or step.after is None:
            return Proof(Verdict.UNKNOWN, reason="the rule threw")
        if self.question.effort.is_spent:
            return Proof(Verdict.UNKNOWN, reason="the solver ran out of time", timed_out=True)
        question = replace(self.question, effort=BRIEF) if self._is_one_of_many(step) else self.question
        if self.is_in_focus(step):
            return prove_step(step.before, step.after, question)
        glance = prove_expressions(step.before, step.after, question)
        return glance or Proof(Verdict.UNKNOWN, reason=_OTHER_AIM)

    @property
    def objections(self) -> list[tuple[Step, Proof]]:
        """The steps against which the solver, taking them as a whole, has a witness."""
        return [(s, p) for s, p in self.proofs if p.verdict is Verdict.UNKNOWN and p.witnesses and self.is_in_focus(s)]

    def witnesses_of(self, proof: Proof) -> list[Database]:
        return [conforming(witness, self.executor.case.tables) for witness in proof.witnesses]

    @property
    def steps_to_run(self) -> list[Step]:
        return [step for step in self._steps_to_judge if not (self.screen and self.screen.clears_step(step))]

    @property
    def _steps_to_judge(self) -> list[Step]:
        """By themselves. Under `--all` a query has a dozen, and a proved one is run only as part of the whole."""
        scope = self.subject.scope
        return [
            step
            for step, proof in self.proofs
            if scope is Scope.RULE
            or (
                scope is Scope.OPTIMIZER
                and self.is_in_focus(step)
                and (proof.verdict is Verdict.UNKNOWN or proof.witnesses)
            )
        ]

    def wrong_databases(self) -> list[int]:
        """One for each way in which the optimized query goes wrong, leaving out those that are explained."""
        comparator, found = self.comparator, set[int]()
        for run in () if self.is_cleared else both_backends(self.planned):
            found.update(comparator.plainest_differences(self.executor.unoptimized, run))
        # The user's rows may show another fault than the smallest do.
        if self.has_users_rows and comparator.is_wrong(self.planned, 0):
            found.add(0)
        return sorted(found - self.explained)

    def switched_off(self) -> Trial:
        """The same case and runs, seen with the subject off."""
        assert self.subject.off is not None and self._off is not None
        other = copy(self)
        other.setup, other._planned = self.subject.off, self._off
        other.proofs, other.explained, other.twin = [], set(), None
        other.gets_jobs, other.history, other.screen = False, None, None
        return other
