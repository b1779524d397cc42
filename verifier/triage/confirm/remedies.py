"""Settings that avoid a fault, or restore an old answer. Each is tried end to end before it is offered."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace

from verifier.ir.case import Settings
from verifier.oracles.codegen import CodegenOracle
from verifier.oracles.compare.comparator import Comparator
from verifier.oracles.compare.twin import Side, Twin, Way
from verifier.oracles.kinds import Component
from verifier.oracles.oracle import Mismatch
from verifier.oracles.toggle import ToggleOracle
from verifier.oracles.version import VersionOracle
from verifier.spark.executor import EVERY_RULE
from verifier.spark.results import short_name
from verifier.spark.session import Spark
from verifier.spark.switches import EXCLUDED_RULES
from verifier.triage.blame import blamed
from verifier.triage.building import Evidence
from verifier.triage.candidate import Candidate

_MOST_EXCLUDED, _MOST_SWITCHES = 3, 3
_NO_ANSWER_DEPENDS_ON = re.compile(r"(?i)streaming|hive|connect|python|pandas|arrow|adaptive|sources|singlePass|\.ui\.")


def workaround(mismatch: Mismatch, comparator: Comparator, settings: Settings) -> Settings:
    """`settings` are those under which the end-to-end run goes wrong."""
    cures = (
        remedy
        for remedy in _remedies(mismatch, comparator)
        if mismatch.oracle.run_end_to_end(mismatch, comparator, settings + remedy) is None
    )
    return next(cures, ())


def _remedies(mismatch: Mismatch, comparator: Comparator) -> Iterator[Settings]:
    yield from mismatch.oracle.remedies(mismatch)
    if mismatch.step is None:
        return
    executor = comparator.executor
    catalogue = executor.spark.catalogue(mismatch.setup)
    rules = [r for r in catalogue.batches if short_name(r) == mismatch.blame and r not in catalogue.non_excludable]
    # Another rule may do the same work once this one is excluded.
    for _ in range(_MOST_EXCLUDED if rules else 0):
        excluded: Settings = ((EXCLUDED_RULES, ",".join(rules)),)
        yield excluded
        steps = executor.optimized(mismatch.setup.with_settings(excluded), EVERY_RULE).value.steps
        successor = next((s.rule for s in steps if not s.nested and comparator.step_differs(s, 0)), None)
        if successor is None or successor in catalogue.non_excludable:
            break
        rules.append(successor)
    for key in _related_switches(mismatch.blame, executor.spark.flips)[:_MOST_SWITCHES]:
        yield ((key, executor.spark.flips[key]),)


def _related_switches(rule: str, switches: Iterable[str]) -> list[str]:
    """The settings that are named like the rule, the likest first."""
    words = {word.lower() for word in re.findall(r"[A-Z][a-z]+", rule)}
    words = {"common", "expr", "inline"} if rule == "RewriteWithExpression" else words
    scores = {key: len(words & {w.lower() for w in re.findall(r"[A-Za-z][a-z]+", key)}) for key in switches}
    return sorted((key for key in scores if scores[key] >= 2), key=lambda key: (-scores[key], key))


def explained_change(evidence: Evidence, oracle: VersionOracle, twin: Twin, settings: Settings) -> Evidence:
    """With the setting that restores the old answer, and the side that is wrong by itself, if there is one."""
    new_fault, old_fault = _own_fault(twin.new), _own_fault(twin.old)
    fault = new_fault or old_fault
    if oracle.remedy:
        tried: Iterable[Settings] = [oracle.remedy]
    elif fault:
        tried = _remedies(new_fault, twin.new.comparator) if new_fault else []
    else:
        tried = _new_switches(twin, Way.AS_CONFIGURED if oracle.way is Way.END_TO_END else oracle.way)
    remedy = next((remedy for remedy in tried if twin.restores(Way.END_TO_END, 0, remedy, settings)), ())
    blame = fault.blame if fault and not oracle.remedy else remedy[0][0] if remedy else Component.RELEASE
    wrong_side = "new" if new_fault else "old" if old_fault else None
    return replace(evidence, workaround=remedy, blame=blame, wrong_side=wrong_side)


def with_own_remedy(candidate: Candidate, spark: Spark) -> Candidate:
    """With the switch that restores the answer of the user's own query, so that minimizing keeps to that change."""
    mismatch, oracle = candidate.mismatch, candidate.mismatch.oracle
    if not isinstance(oracle, VersionOracle) or oracle.remedy or candidate.origin.source is None:
        return candidate
    with replace(candidate, databases=candidate.databases[:1]).executor(spark) as executor:
        twin = oracle.twin(mismatch, Comparator(executor))
        if _own_fault(twin.new) or _own_fault(twin.old):
            return candidate
        remedy = next(_new_switches(twin, Way.AS_CONFIGURED if oracle.way is Way.END_TO_END else oracle.way), ())
        if not remedy or not twin.restores(oracle.way, 0, remedy):
            return candidate
    return replace(candidate, mismatch=replace(mismatch, oracle=replace(oracle, remedy=remedy), blame=remedy[0][0]))


def restores_own_query(original: Candidate, remedy: Settings, spark: Spark) -> bool:
    """For a changed result of a user's query: whether the remedy does for it what it does for the smallest case."""
    mismatch, oracle = original.mismatch, original.mismatch.oracle
    if not isinstance(oracle, VersionOracle) or original.origin.source is None:
        return True
    with replace(original, databases=original.databases[:1]).executor(spark) as executor:
        twin = oracle.twin(mismatch, Comparator(executor))
        way = Way.END_TO_END if twin.differ(Way.END_TO_END, 0) else oracle.way
        return twin.restores(way, 0, remedy)


def _own_fault(side: Side) -> Mismatch | None:
    if not side.is_accepted:
        return None
    where = side.comparator, side.setup, side.planned(), 0
    mismatch = ToggleOracle().check(*where) or CodegenOracle.check(*where)
    return mismatch and blamed(mismatch, side.comparator)


def _new_switches(twin: Twin, way: Way) -> Iterator[Settings]:
    """Those that only the new Spark has, and that restore the old answer in memory."""
    new, old = twin.new.executor.spark, twin.old.executor.spark
    added = [key for key in new.flips if key not in old.defaults and not _NO_ANSWER_DEPENDS_ON.search(key)]
    flipped = (((key, new.flips[key]),) for key in sorted(added, key=lambda key: ("legacy" not in key, key)))
    return (remedy for remedy in flipped if twin.restores(way, 0, remedy))
