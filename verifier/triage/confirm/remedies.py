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
from verifier.spark.outcomes import Outcome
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
    """With the narrowest remedy for the user's own query, so that minimizing keeps to that change."""
    mismatch, oracle = candidate.mismatch, candidate.mismatch.oracle
    if not isinstance(oracle, VersionOracle) or candidate.origin.source is None:
        return candidate
    with replace(candidate, databases=candidate.databases[:1]).executor(spark) as executor:
        twin = oracle.twin(mismatch, Comparator(executor))
        if len(oracle.remedy) == 1 and oracle.remedy != twin.old_default_mode:
            return candidate
        way = Way.AS_CONFIGURED if oracle.way is Way.END_TO_END else oracle.way
        tried = _narrow_remedies(twin, way, oracle.remedy)
        if not (remedy := next((remedy for remedy in tried if twin.restores(oracle.way, 0, remedy)), ())):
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


def _narrow_remedies(twin: Twin, way: Way, broad: Settings) -> Iterator[Settings]:
    """Those that restore the old answer in memory. `broad` is known to: the ANSI mode, or many settings at once."""
    defaults = [pair for pair in twin.other_settings if _is_legacy(pair[0])]
    legacy: list[Settings] = [(pair,) for pair in (*defaults, *_added_switches(twin)) if _is_legacy(pair[0])]
    yield from (remedy for remedy in legacy if twin.restores(way, 0, remedy))
    # Any other switch would only hide a fault, which is blamed on its rule.
    if len(broad) == 1 or _own_fault(twin.new) or _own_fault(twin.old):
        return
    yield from _new_switches(twin, way) if not broad else ()
    # One change may stand before another, as a charset that is refused does before a character that it lacks.
    singles = [*legacy, *filter(None, [twin.old_default_mode])]
    firsts = [one for one in singles if _gist(twin.new.outcome(way, 0, one)) != _gist(twin.new.outcome(way, 0))]
    pairs = (first + second for first in firsts[:_MOST_SWITCHES] for second in singles if second != first)
    yield from (remedy for remedy in pairs if twin.restores(way, 0, remedy))


def _gist(outcome: Outcome) -> object:
    return outcome.error.name if outcome.error else outcome.result


def _is_legacy(key: str) -> bool:
    return "legacy" in key.lower() and not _NO_ANSWER_DEPENDS_ON.search(key)


def _added_switches(twin: Twin) -> Settings:
    """Those that only the new Spark has, each with the value that is not its default."""
    new, old = twin.new.executor.spark, twin.old.executor.spark
    added = [key for key in new.flips if key not in old.defaults and not _NO_ANSWER_DEPENDS_ON.search(key)]
    return tuple((key, new.flips[key]) for key in sorted(added, key=lambda key: (not _is_legacy(key), key)))


def _new_switches(twin: Twin, way: Way) -> Iterator[Settings]:
    """Those that only the new Spark has, and that restore the old answer in memory."""
    return ((pair,) for pair in _added_switches(twin) if twin.restores(way, 0, (pair,)))
