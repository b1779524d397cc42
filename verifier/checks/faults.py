"""A fault, described so that it can be looked for again in another case."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from verifier.checks.lab import Lab, Modelled, around, generated, interpreted
from verifier.checks.subject import Peer
from verifier.ir.case import Database, Settings
from verifier.ir.trees import Plan
from verifier.ir.values import zero
from verifier.spark.results import Outcome, Step, short_name
from verifier.spark.session import Execution, RejectedError, Setup

BACKEND = "backend"
ELIMINATION = "subexpression-elimination"
SCAN = "scan-pushdown"
CHANGED = "changed-result"
NO_PUSHDOWN = (("spark.sql.parquet.filterPushdown", "false"),)


@dataclass(frozen=True)
class Change:
    """How the answer of another Spark differs."""

    old: Peer
    way: str
    errors: tuple[str | None, str | None]
    """What the old side and the new side raise."""
    remedy: Settings = ()
    """The settings, of those that differ between the two, that restore the old answer."""
    as_written: bool = False
    """It must show with no optional rule too."""


@dataclass(frozen=True)
class Fault:
    kind: str
    blame: str
    setup: Setup
    """Where it goes wrong."""
    rule: str | None = None
    """The rule whose step shows it. None if the optimized plan is right, and running it goes wrong."""
    narrow: tuple[tuple[str, str], ...] = ()
    error: str | None = None
    order_dependent: bool = False
    visible: bool = True
    """The whole query goes wrong, not only the step."""
    shows_value: bool = False
    """An extra evaluation also changes the rows."""
    spared: Setup | None = None
    """A setup under which the same case must be right."""
    by_model: bool = False
    """The rule at fault is in every run, so only the model can tell which step is wrong."""
    spared_by: Peer | None = None
    """Another Spark on which the same case must not have this kind of fault."""
    change: Change | None = None


@dataclass(frozen=True)
class Sighting:
    fault: Fault
    index: int
    expected: Execution
    actual: Execution
    step: Step | None = None


def described(
    lab: Lab, fault: Fault, expected: Execution, actual: Execution, index: int, step: Step | None
) -> Sighting:
    """Fills in what the outcomes say about the fault."""
    want, got = lab.outcome(expected, index), lab.outcome(actual, index)
    fault = replace(
        fault,
        error=got.error.name if got.error else None,
        order_dependent=_is_order(lab, expected, actual, index, step)
        if got.error
        else _is_drawn_early(lab, fault, expected, index, got),
        shows_value=fault.kind == "extra-evaluation" and want.cells != got.cells and not lab.leeway.unseeded,
    )
    return Sighting(fault, index, expected, actual, step)


def _is_drawn_early(lab: Lab, fault: Fault, expected: Execution, index: int, got: Outcome) -> bool:
    """Whether the extra draws are just those that AND, OR or a NULL would have skipped."""
    if fault.kind != "extra-evaluation":
        return False
    [eager] = lab.once(index, replace(expected, eager=True))
    return all(count <= eager.draws.get(place, 0) for place, count in got.draws.items())


def _is_order(lab: Lab, expected: Execution, actual: Execution, index: int, step: Step | None) -> bool:
    """Whether a new error comes only of an order of evaluation that Spark does not promise."""
    got = lab.outcome(actual, index)
    if got.error is None or got.error.is_internal:
        return False
    if actual.interpret:
        [lenient] = lab.once(index, replace(actual, lenient=True))
        if not lenient.error and not lab.differs(expected, lenient, index):
            return True  # A conjunct raised on a row that another one rejects.
    # A join may compute its keys for rows that have no partner, so every row is given one.
    database = lab.databases[index]
    filled = {t.name: database.get(t.name) or (tuple(zero(c.type) for c in t.columns),) for t in lab.case.tables}
    tried = [database, filled] if len(lab.case.tables) > 1 else [database]
    [eager] = lab.spark.run(lab.case, [replace(expected, eager=True)], tried).value
    if (
        any(outcome.error and outcome.error.name == got.error.name for outcome in eager.outcomes)
        or eager.outcomes[0].error
    ):
        return True
    if step is None:
        return False
    before, after = lab.spark.trees(*(e.plan for e in around(step)))
    return before is not None and after is not None and _moves_conditions(before, after)


def _moves_conditions(before: Plan, after: Plan) -> bool:
    def layout(plan: Plan) -> list[tuple[str, int]]:
        return [(node.op, len(node.condition.split("And")) if node.condition else 0) for node in plan.walk()]

    def computed(plan: Plan) -> set[object]:
        return {e for node in plan.walk() if node.op == "Project" for e in node.expressions if not e.is_column}

    return layout(before) != layout(after) and computed(after) <= computed(before)


def is_wrong(lab: Lab, handle: str, index: int) -> bool:
    return any(lab.differs(lab.written, run, index) for run in (interpreted(handle), generated(handle)))


def sightings(lab: Lab, fault: Fault) -> Iterator[Sighting]:
    """The databases of this lab on which the same fault shows, in their order."""
    look = _in_model if fault.by_model else _in_steps if fault.rule else _in_scans if fault.blame == SCAN else _in_runs
    for sighting in look(lab, fault):
        seen = sighting.fault
        if (seen.error, seen.order_dependent) != (
            fault.error,
            fault.order_dependent,
        ) or fault.shows_value > seen.shows_value:
            continue
        if fault.spared is not None and is_wrong(lab, lab.optimized(fault.spared).value.handle, sighting.index):
            continue
        if fault.spared_by is None or not _shares(fault.spared_by, lab, fault, sighting.index):
            yield sighting


def lab_of(peer: Peer, lab: Lab, databases: Sequence[Database]) -> Lab:
    """The same case on the other Spark."""
    return Lab(lab.spark.other(peer.build), lab.case, databases, peer.reference, strict=lab.strict)


def kinds_of_fault(lab: Lab, peer: Peer, index: int, like: Fault | None = None) -> set[str]:
    """Those of the whole query, of the steps under check, and of whatever showed `like`."""
    watch = tuple(dict.fromkeys([*peer.watch, *([like.rule] if like and like.rule else [])]))
    planned = lab.optimized(peer.setup, watch).value
    right = truth(lab, like) if like else lab.written
    found = {lab.differs(right, run, index) for run in (interpreted(planned.handle), generated(planned.handle))}
    found |= {lab.differs(*around(step), index, whole=not step.nested) for step in planned.steps}
    return {kind for kind in found if kind} | ({"backend-mismatch"} if "wrong-result" in found else set())


def _shares(peer: Peer, lab: Lab, fault: Fault, index: int) -> bool:
    with lab_of(peer, lab, [lab.databases[index]]) as other, suppress(RejectedError):
        return fault.kind in kinds_of_fault(other, peer, 0, fault)
    return False


def _in_steps(lab: Lab, fault: Fault) -> Iterator[Sighting]:
    assert fault.rule is not None
    planned = lab.optimized(fault.setup, [fault.rule], dict(fault.narrow)).value
    final = interpreted(planned.handle)
    if planned.steps:
        lab.start(*(run for step in planned.steps for run in around(step)), *[lab.written, final] * fault.visible)
    for index in range(len(lab.databases)):
        for step in planned.steps:
            if lab.differs(*around(step), index, whole=not step.nested) != fault.kind:
                continue
            if fault.visible and not lab.differs(lab.written, final, index):
                continue
            if not fault.shows_value or lab.outcome(lab.written, index).cells != lab.outcome(final, index).cells:
                yield described(lab, fault, *around(step), index, step)


def truth(lab: Lab, fault: Fault) -> Execution:
    """What gives the right answer."""
    return Modelled(lab.written.plan) if fault.by_model else lab.written


def against_model(lab: Lab, setup: Setup, index: int) -> Sighting | None:
    """The step after which the model no longer gives the query's answer, but the one that Spark gives."""
    right, planned = Modelled(lab.written.plan), lab.optimized(setup, ["*"]).value
    final = interpreted(planned.handle)
    if not lab.differs(right, final, index):
        return None
    inner: list[Step] = []
    for step in planned.steps:
        after = _modelled(step, "after")
        if step.nested:
            inner.append(step)
        elif lab.differs(right, after, index) and not lab.differs(after, final, index):
            wrong = (s for s in inner if lab.differs(_modelled(s, "before"), _modelled(s, "after"), index))
            blame = short_name(next(wrong, step).rule)
            return Sighting(Fault("wrong-result", blame, setup, step.rule, by_model=True), index, right, final, step)
        else:
            inner = []
    return None


def is_right_by_model(lab: Lab, step: Step, index: int) -> bool:
    """Whether the model gives, after the step, the rows that Spark gives before it."""
    after = _modelled(step, "after")
    return not lab.outcome(after, index).error and not lab.differs(after, around(step)[0], index)


def _modelled(step: Step, side: str) -> Modelled:
    return Modelled(f"{step.handle}/{side}")


def _in_model(lab: Lab, fault: Fault) -> Iterator[Sighting]:
    if any(step.rule == fault.rule for step in lab.optimized(fault.setup, ["*"]).value.steps):
        found = (against_model(lab, fault.setup, index) for index in range(len(lab.databases)))
        yield from (sighting for sighting in found if sighting and sighting.fault.blame == fault.blame)


def _in_runs(lab: Lab, fault: Fault) -> Iterator[Sighting]:
    handle = lab.optimized(fault.setup).value.handle
    lab.start(lab.written, interpreted(handle), generated(handle))
    for index in range(len(lab.databases)):
        if fault.spared is not None and fault.blame not in (BACKEND, ELIMINATION):
            if lab.differs(lab.written, generated(handle), index) == fault.kind:
                yield described(lab, fault, lab.written, generated(handle), index, None)
        elif in_generated_code(lab, handle, index) == (fault.kind, fault.blame):
            yield described(lab, fault, interpreted(handle), generated(handle), index, None)


def in_generated_code(lab: Lab, handle: str, index: int) -> tuple[str, str] | None:
    """The kind and blame, if a plan that is right in the interpreter goes wrong in generated code."""
    kind = lab.differs(interpreted(handle), generated(handle), index)
    if kind is None or kind == "lost-error" or not lab.differs(lab.written, generated(handle), index):
        return None
    if not lab.differs(interpreted(handle), generated(handle, elimination=False), index):
        return kind, ELIMINATION
    return "backend-mismatch" if kind == "wrong-result" else kind, BACKEND


def _in_scans(lab: Lab, fault: Fault) -> Iterator[Sighting]:
    for index, database in enumerate(lab.databases[:4]):
        stored = lab.spark.query(lab.case, database, fault.setup, count_draws=True)
        if lab.differs(lab.written, stored, index) == fault.kind:
            unpushed = lab.spark.query(lab.case, database, fault.setup.with_settings(NO_PUSHDOWN), count_draws=True)
            if not lab.differs(lab.written, unpushed, index):
                yield Sighting(fault, index, lab.written, lab.written)
