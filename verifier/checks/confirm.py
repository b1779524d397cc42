"""Turns a minimized fault into a finding, once an ordinary Spark query has shown it."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace

from verifier.checks.cause import changes, finding_id
from verifier.checks.compare import answer
from verifier.checks.faults import BACKEND, ELIMINATION, NO_PUSHDOWN, SCAN, Fault, Sighting, sightings, truth
from verifier.checks.lab import Lab, around
from verifier.checks.minimize import Minimized
from verifier.checks.trial import Suspect
from verifier.ir.case import Case, Database, Settings, merged
from verifier.ir.text import plan_text
from verifier.report.model import Change, Finding
from verifier.spark.results import Outcome, short_name
from verifier.spark.session import (
    CODEGEN,
    EXCLUDED_RULES,
    MUST_COMPILE,
    NO_CODEGEN,
    NO_ELIMINATION,
    ONE_PARTITION,
    RejectedError,
    Setup,
    Spark,
)

# An ordinary query on tiny Parquet tables is planned otherwise than one on tables of unknown size.
CIRCUMSTANCES: tuple[Settings, ...] = (
    (),
    (("spark.sql.autoBroadcastJoinThreshold", "-1"), ("spark.sql.adaptive.enabled", "false")),
    NO_CODEGEN + NO_ELIMINATION,
    CODEGEN,
    NO_PUSHDOWN,
)
_REMEDIES = {BACKEND: NO_CODEGEN, ELIMINATION: NO_ELIMINATION, SCAN: NO_PUSHDOWN}
NOT_STORABLE = ("UNSUPPORTED_DATA_TYPE", "INCONSISTENT_BEHAVIOR", "INVALID_COLUMN_NAME", "INVALID_SCHEMA")
_UTC: Settings = (("spark.sql.session.timeZone", "UTC"),)


def confirm(spark: Spark, suspect: Suspect, minimized: Minimized, *, strict: bool) -> Finding | None:
    fault = suspect.fault
    with Lab(spark, minimized.case, [minimized.database], suspect.reference, strict=strict) as lab:
        sighting = next(sightings(lab, fault), None)
        # Some functions, such as aes_encrypt, give another value each time without saying so.
        if (
            sighting is None
            or any(again.cells != lab.outcome(lab.written, 0).cells for again in lab.once(0, lab.written))
            > lab.leeway.unseeded
        ):
            return None
        shown = _shown(lab, fault, _circumstances(lab, fault))
        if shown is None and (sighting.step is None or suspect.source is not None or fault.by_model):
            return None
        extra, actual = shown or ((), lab.outcome(sighting.actual, 0))
        case = standalone(lab, fault.setup.with_settings(extra), actual)
        cause = ", ".join(sorted(changes(lab, sighting)))
        return Finding(
            # What a patch breaks and what it mends may be alike, and must not be taken for one finding.
            id=finding_id(fault, f"{cause} {suspect.status}" if fault.spared_by else cause),
            kind=fault.kind,
            status=suspect.status,
            blame=fault.blame,
            cause=cause,
            query=case.query,
            sql=case.text(minimized.database),
            statements=tuple(case.statements(minimized.database)),
            expected=answer(lab.outcome(truth(lab, fault) if shown else sighting.expected, 0)),
            actual=answer(actual),
            confirmed_by="query" if shown else "step",
            step=_change(lab, sighting),
            rule=suspect.subject,
            workaround=_workaround(lab, fault, extra) if shown else (),
            extensions=() if fault.setup.inert or suspect.status == "fixed" else fault.setup.extensions,
            injected=() if fault.setup.inert else fault.setup.rules,
            ordered=lab.leeway.ordered and not fault.by_model,
            by_model=fault.by_model,
            against="the base" if suspect.home else None,
            catalyst_rule=fault.rule,
            minimal=minimized.minimal,
            source=suspect.source,
            line=suspect.line,
        )


def is_shown(spark: Spark, suspect: Suspect, case: Case, database: Database, *, strict: bool) -> bool:
    """Whether an ordinary query goes wrong."""
    with Lab(spark, case, [database], suspect.reference, strict=strict) as lab:
        return _shown(lab, suspect.fault, CIRCUMSTANCES[:2]) is not None


def _query(lab: Lab, setup: Setup) -> Outcome | None:
    try:
        return lab.spark.query(lab.case, lab.databases[0], setup, count_draws=lab.leeway.draws)
    except RejectedError as error:
        # Parquet cannot hold every type and value.
        if error.failure.name.startswith(NOT_STORABLE):
            return None
        raise


def _circumstances(lab: Lab, fault: Fault) -> Iterator[Settings]:
    yield from CIRCUMSTANCES
    if fault.rule is not None:
        # Without the rules that come after the step and hide it.
        mandatory = lab.spark.catalogue(fault.setup).mandatory
        fired = [step.rule for step in lab.optimized(fault.setup, ["*"]).value.steps]
        later = fired[fired.index(fault.rule) :] if fault.rule in fired else []
        if hiding := [rule for rule in dict.fromkeys(later) if rule != fault.rule and rule not in mandatory]:
            yield ((EXCLUDED_RULES, ",".join(hiding)), *NO_CODEGEN, *NO_ELIMINATION)


def _shown(lab: Lab, fault: Fault, circumstances: Iterable[Settings]) -> tuple[Settings, Outcome] | None:
    for extra in circumstances:
        outcome = _query(lab, fault.setup.with_settings(extra))
        if outcome is not None and lab.differs(truth(lab, fault), outcome, 0):
            return extra, outcome
    return None


def standalone(lab: Lab, setup: Setup, actual: Outcome) -> Case:
    """The case with every setting that it needs outside the verifier."""
    types = [column.type for table in lab.case.tables for column in table.columns]
    zoned = any("timestamp" in t.sql.lower() for t in [*types, *(node.type for node in lab.tree.nodes())])
    pinned = (ONE_PARTITION if lab.leeway.draws else ()) + (_UTC if zoned else ())
    crashes = actual.error is not None and actual.error.is_internal
    own = tuple(pair for pair in setup.settings if crashes or pair not in MUST_COMPILE)
    return replace(lab.case, settings=merged(pinned, lab.case.settings, own))


def _change(lab: Lab, sighting: Sighting) -> Change | None:
    step = sighting.step
    if step is None:
        return None
    before, after = lab.spark.trees(*(run.plan for run in around(step)))
    thrown = f"throws {step.error.name}" if step.error else ""
    return Change(short_name(step.rule), plan_text(before) if before else "", plan_text(after) if after else thrown)


def _workaround(lab: Lab, fault: Fault, extra: Settings) -> tuple[str, ...]:
    """Settings under which an ordinary query was seen to be right."""
    for remedy in remedies(lab, fault):
        outcome = _query(lab, fault.setup.with_settings(extra, remedy))
        if outcome is not None and not lab.differs(truth(lab, fault), outcome, 0):
            return tuple(f"{key}={value}" for key, value in remedy)
    return ()


def remedies(lab: Lab, fault: Fault) -> Iterator[Settings]:
    if fault.rule is None:
        # Where the backends disagree, either may be the wrong one.
        yield from filter(None, [_REMEDIES.get(fault.blame)] * (fault.kind != "backend-mismatch"))
        return
    catalogue = lab.spark.catalogue(fault.setup)
    rules = [rule for rule in catalogue.batches if short_name(rule) == fault.blame and rule not in catalogue.mandatory]
    # Another rule may do the same work once this one is excluded.
    for _ in range(3 if rules else 0):
        excluded: Settings = ((EXCLUDED_RULES, ",".join(rules)),)
        yield excluded
        steps = [s for s in lab.optimized(fault.setup.with_settings(excluded), ["*"]).value.steps if not s.nested]
        successor = next((s.rule for s in steps if lab.differs(*around(s), 0)), None)
        if successor is None or successor in catalogue.mandatory:
            break
        rules.append(successor)
    for key in _related_switches(fault.blame, lab.spark.flips)[:3]:
        yield ((key, lab.spark.flips[key]),)


def _related_switches(rule: str, switches: Iterable[str]) -> list[str]:
    """The settings that are named like the rule, the likest first."""
    words = {word.lower() for word in re.findall(r"[A-Z][a-z]+", rule)}
    words = {"common", "expr", "inline"} if rule == "RewriteWithExpression" else words
    scores = {key: len(words & {w.lower() for w in re.findall(r"[A-Za-z][a-z]+", key)}) for key in switches}
    return sorted((key for key in scores if scores[key] >= 2), key=lambda key: (-scores[key], key))
