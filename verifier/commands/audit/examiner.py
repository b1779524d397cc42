"""Decides which calls of a function get which probes, and how many trials."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from random import Random

from verifier.commands.audit import signatures
from verifier.commands.audit.calls import Call, Form, Input
from verifier.commands.audit.documentation import Docs
from verifier.commands.audit.effort import Effort, Extent
from verifier.commands.audit.likeness import Likeness
from verifier.commands.audit.observations import Observations
from verifier.commands.audit.probes import absence, arguments, constants, nulls, objects, twins
from verifier.commands.audit.probes.aggregates import Aggregate
from verifier.commands.audit.probes.answers import Answer, on_columns
from verifier.commands.audit.probes.examples import examples
from verifier.commands.audit.probes.jobs import Job, Use
from verifier.commands.audit.probes.search import Search, Searched
from verifier.commands.audit.runner import Coverage, Runner
from verifier.ir.case import TIME_ZONE, Settings
from verifier.ir.types import STRING
from verifier.spark import call_runs
from verifier.spark.call_runs import Facts
from verifier.spark.errors import RejectedError
from verifier.spark.session import Setup, Spark
from verifier.triage.finding import ChecklistLine as Line


@dataclass
class Examined:
    seen: Observations = field(default_factory=Observations)
    calls: list[Call] = field(default_factory=list)
    """The sample calls that Spark took."""
    signatures: int = 0
    """With those that were derived from them."""
    problem: str = "it has no example that calls it on values. Give one with --corpus"
    undeclared: list[Call] = field(default_factory=list)
    """Calls with an argument for which Spark would infer no IS NOT NULL."""
    plain_classes: set[str | None] = field(default_factory=set)
    """For each call, its class if its children are just its arguments, and else None."""
    coverage: Coverage | None = None
    twin_lines: Counter[Line] = field(default_factory=Counter)
    """How many calls took strings, and how many floats."""


class Examiner:
    def __init__(
        self,
        spark: Spark,
        setup: Setup,
        docs: Docs,
        modes: Sequence[Settings],
        effort: Effort,
        seed: int,
        *,
        small: bool,
    ) -> None:
        """With `small`, no argument gets a large value."""
        self._spark, self._setup, self._docs, self._modes = spark, setup, docs, modes
        self._effort, self._small = effort, small
        self._random = Random(repr((seed, docs.function.name)))
        self._examined = Examined()
        self._seen = self._examined.seen
        self._tried: set[object] = set()
        self._knows_modes: bool | None = None
        """In a sweep, the later calls get a second ANSI mode only if the first has a field for it."""

    def examine(self, calls: Sequence[Call]) -> Examined:
        examined, first = self._examined, None
        every_arity = [len(call.sample.args) for call in calls]
        arities = {max(every_arity, default=0)} if self._effort.is_sweep else set(every_arity)
        deep: list[Runner] = []
        for call in calls:
            if (accepted := self._accepted(call)) is None:
                continue
            runner, facts = accepted
            first = first or runner
            examined.calls.append(call)
            self._note_declarations(call, facts)
            natural = runner.calling(signatures.as_evaluated(runner, facts))
            if len(call.sample.args) in arities:
                arities.discard(len(call.sample.args))
                self._in_depth(natural)
                deep.append(natural)
            self._at_a_glance(natural)
            self._at_a_glance(runner)
        if first:
            if not deep:  # Spark refused the longest.
                self._in_depth(first)
                deep.append(first)
            widest = max(deep, key=lambda runner: len(runner.call.columns))
            self._other_types([widest] if self._effort.is_sweep else deep)
            for call in signatures.with_more_arguments(widest) if not self._effort.is_sweep else ():
                self._at_a_glance(widest.calling(call))
            examples(first, self._seen)
        return examined

    def _accepted(self, call: Call) -> tuple[Runner, Facts] | None:
        for mode in self._modes:
            runner = Runner(self._spark, self._setup, self._docs, call, mode)
            try:
                facts = runner.facts()
            except RejectedError as error:
                self._examined.problem = f"Spark refused its call: {error}"
                continue
            if self._examined.coverage is None:
                self._examined.coverage = Coverage(call_runs.own_code(self._spark, call.sample.entries))
            return replace(runner, coverage=self._examined.coverage), facts
        return None

    def _note_declarations(self, call: Call, facts: Facts) -> None:
        sample = call.sample
        if any(c.name not in facts.inferred for c in call.columns.values()) or not (call.columns or facts.declared):
            self._examined.undeclared.append(call)
        is_plain = facts.arity == len(sample.args) == len(call.positions) and len(sample.classes) == 1
        self._examined.plain_classes.add(facts.root if is_plain else None)

    def _other_types(self, runners: Sequence[Runner]) -> None:
        """`to_unix_timestamp` ignores a NULL format when it is given a timestamp. That only matters for the advice."""
        tolerance = list(self._seen.tolerance)
        for runner in runners:
            for call in signatures.with_other_types(runner, every_mix=self._effort.is_exhaustive):
                if runner.calling(call).accepts():
                    self._at_a_glance(runner.calling(call))
        if not self._examined.undeclared:
            self._seen.tolerance[:] = tolerance

    def _is_new(self, call: Call) -> bool:
        key = call.sql().lower(), call.types, self._effort.is_sweep or repr(call.example)
        is_new = key not in self._tried
        self._tried.add(key)
        self._examined.signatures += is_new
        return is_new

    def _searched(self, runner: Runner, extent: Extent, null_rows: int) -> Searched:
        """In every mode, and with NULLs."""
        searched = Search(runner, self._random, small=self._small).run(extent, self._seen)
        own = Searched(list(searched.answers), searched.notable)
        if not runner.call.takes_groups:
            searched.answers.extend(nulls.null_columns(runner, own, null_rows, self._random, self._seen))
        for other in self._in_other_modes(runner):
            inputs = [answer.input for answer in own.some(max(extent.first, 24), self._random)]
            answers = on_columns(other, inputs, self._seen)
            if not runner.call.takes_groups:
                nulls.null_columns(other, Searched(answers, []), null_rows // 3, self._random, self._seen)
        return searched

    def _in_other_modes(self, runner: Runner) -> list[Runner]:
        if self._knows_modes is False:
            return []
        modes = [mode for mode in self._modes if mode != runner.mode]
        has_time = any(
            part.is_instant for type in (*runner.call.types, runner.call.sample.result) for part in type.walk()
        )
        if has_time and not self._effort.is_sweep and TIME_ZONE not in dict(self._setup.settings):
            modes.append((*runner.mode, (TIME_ZONE, "America/Los_Angeles")))
        others = (replace(runner, mode=mode) for mode in modes)
        accepted = [(other, facts) for other in others if (facts := other.accepts())]
        if self._knows_modes is None and self._effort.is_sweep:
            self._knows_modes = any(facts.fields != runner.facts().fields for _, facts in accepted)
        return [other for other, _ in accepted]

    def _at_a_glance(self, runner: Runner, *, merges: bool = True) -> None:
        if not self._is_new(runner.call):
            return
        effort = self._effort
        searched = self._searched(runner, effort.glance, effort.null_rows // 10)
        answers = searched.some(effort.rows, self._random)
        if runner.call.columns and not effort.is_sweep:
            arguments.not_null(runner, answers, self._seen)
        self._twins(runner, answers)
        if runner.call.sample.kind == "aggregate":
            if merges:
                self._aggregate(runner, searched, in_a_job=effort.is_exhaustive, every_use=False)
        elif effort.is_exhaustive:
            self._on_parquet(runner, answers)

    def _in_depth(self, runner: Runner, *, with_relatives: bool = True) -> None:
        effort, seen, random, kind = self._effort, self._seen, self._random, runner.call.sample.kind
        self._is_new(runner.call)
        searched = self._searched(runner, effort.search, effort.null_rows)
        with_nulls = [a for a in searched.answers if len(a.input) == 1 and None in a.input[0]]
        answers = [a for a in searched.some(effort.rows, random) if len(a.input) < 10]
        answers += random.sample(with_nulls, min(len(with_nulls), effort.rows // 2))
        inputs = [answer.input for answer in answers]
        arguments.mixes(runner, answers, effort.mixes, effort.constants, random, seen)
        many = [a for a in searched.some(effort.many_rows, random) if len(a.input) < 10]
        for other in (runner, *self._in_other_modes(runner)) if runner.call.columns else ():
            arguments.not_null(other, [*answers, *many], seen)
        relatives = signatures.with_other_constants(runner, 1 + 2 * effort.constants, random) * with_relatives
        objects.inspect(runner, inputs, relatives, seen)
        objects.serialized(runner, [answer.input for answer in many], seen)
        self._twins(runner, answers)
        if kind == "scalar":
            nulls.null_constants(runner, answers[:6], seen)
            arguments.evaluations(runner, [answer.input for answer in many], seen)
        if kind == "scalar" and runner.call.columns and runner.call.sample.deterministic:
            constants.all_constant(runner, many, seen)
            constants.each_constant(runner, many * (not effort.is_sweep), seen)
        if kind == "aggregate":
            is_due = not effort.is_sweep or not seen.trials[Line.NO_ROWS]
            self._aggregate(runner, searched, in_a_job=is_due, every_use=is_due)
        elif effort.is_exhaustive or not seen.trials[Line.PARQUET]:
            self._on_parquet(runner, many, twice=not effort.is_sweep)
        for call in relatives:
            # A constant may make a sketch as coarse as it likes.
            self._at_a_glance(runner.calling(call), merges=not self._docs.is_approximate)
            if not effort.is_sweep:
                objects.inspect(runner.calling(call), inputs, [], seen)
        for call in signatures.with_null_lambdas(runner) if with_relatives else ():
            self._in_depth(runner.calling(call), with_relatives=False)

    def _twins(self, runner: Runner, answers: Sequence[Answer]) -> None:
        call = runner.call
        inputs = [answer.input for answer in answers if len(answer.input) < 10 and answer.interpreted]
        parts = [part for column in call.columns.values() for part in column.type.walk()]
        if call.sample.kind == "window":
            return
        has_collations = self._spark.installation.release >= (4, 0)
        for line, probe, applies in (
            (Line.COLLATION, partial(twins.collations, self._effort.collations), STRING in parts and has_collations),
            (Line.FLOATS, twins.floats, any(part.is_floating for part in parts)),
        ):
            if applies and self._examined.twin_lines[line] < self._effort.twin_calls * (1 + (line is Line.FLOATS)):
                self._examined.twin_lines[line] += 1
                if call.sample.deterministic:
                    probe(runner, inputs, self._seen)

    def _on_parquet(self, runner: Runner, answers: Sequence[Answer], *, twice: bool = False) -> None:
        """Code that gives its variables fixed names compiles only if a query has the call once."""
        call = runner.call
        uses = [Use(Line.PARQUET, call.sql())]
        if twice and call.sample.kind == "scalar" and Line.STATE not in self._seen.against:
            uses.append(Use(Line.ARGUMENTS, call.sql(), again=call.sql(Form(computed=frozenset(call.columns)))))
        for use in uses if call.columns and call.sample.deterministic else ():
            Job(runner, use, Likeness()).check(self._sound(answers), self._seen)

    def _sound(self, answers: Sequence[Answer]) -> list[Input]:
        """The inputs on which no other line has found a fault."""
        faulty = {repr(found.input) for some in self._seen.against.values() for found in some}
        return [answer.input for answer in answers if answer.result and repr(answer.input) not in faulty]

    def _aggregate(self, runner: Runner, searched: Searched, *, in_a_job: bool, every_use: bool) -> None:
        groups = self._sound(searched.answers)
        few = groups if every_use else groups[: self._effort.rows]
        aggregate = Aggregate(runner, few, self._random)
        aggregate.check(self._seen)
        absence.null_inputs(runner, aggregate.alike, [group for group in few if len(group) < 10], self._seen)
        if every_use:
            absence.no_rows(runner, aggregate.alike, self._seen)
        if in_a_job:
            aggregate.jobs(self._seen, every_use=every_use)
