"""`changed-result`: found, looked for again while it is minimized, confirmed and explained."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from verifier.checks.against.twin import AS_SET, INTERPRETED, STORED, WRITTEN, Side, Twin, twin_of
from verifier.checks.blame import diagnose
from verifier.checks.cause import finding_id, functions
from verifier.checks.compare import answer
from verifier.checks.confirm import CIRCUMSTANCES, remedies, standalone
from verifier.checks.faults import CHANGED, Change, Fault, is_wrong
from verifier.checks.lab import Lab
from verifier.checks.minimize import Minimized
from verifier.checks.subject import Peer
from verifier.checks.trial import Suspect
from verifier.ir.case import Case, Database, Settings
from verifier.report.model import Finding
from verifier.spark.session import Spark

RELEASE = "release"
_MOST_IN_A_CASE, _MOST_STORED = 3, 4
_NO_ANSWER_DEPENDS_ON = re.compile(r"(?i)streaming|hive|connect|python|pandas|arrow|adaptive|sources|singlePass|\.ui\.")


def changes_in(twin: Twin, old: Peer, *, as_written: bool = False, stored: bool = False) -> Iterator[Suspect]:
    """One for each pair of errors and setting that explains it. With `stored`, the first rows go to Parquet too."""
    lab, seen = twin.new.lab, list[Change]()
    ways = (WRITTEN,) if as_written else (AS_SET, INTERPRETED)
    for way in ways:
        twin.new.start(way)
        twin.old.start(way)
    places = [(way, index) for way in (AS_SET, INTERPRETED) for index in lab.by_size]
    for way, index in places + [(STORED, 0)] * stored:
        if len(seen) == _MOST_IN_A_CASE or (as_written and not twin.differ(WRITTEN, index)):
            continue
        if not twin.differ(way, index) or any(_is(twin, replace(change, way=way), index) for change in seen):
            continue
        remedy = next((r for r in _differences(twin) if twin.restores(way, index, r)), ())
        seen.append(Change(old, way, _errors(twin, way, index), remedy, as_written))
        fault = Fault(CHANGED, remedy[0][0] if remedy else RELEASE, twin.new.setup, change=seen[-1])
        databases = (lab.databases[index], *lab.databases[:index], *lab.databases[index + 1 :])
        cause = frozenset([_contrast(seen[-1]), *functions(twin.taken.tree)])
        yield Suspect(fault, "new", lab.case, databases, lab.reference, cause)


def _errors(twin: Twin, way: str, index: int) -> tuple[str | None, str | None]:
    old, new = (side.outcome(way, index).error for side in (twin.old, twin.new))
    return old.name if old else None, new.name if new else None


def _contrast(change: Change) -> str:
    return " became ".join(error or "a result" for error in change.errors) if any(change.errors) else "another result"


def _differences(twin: Twin) -> list[Settings]:
    settings = twin.other_settings
    return [*((pair,) for pair in settings), *[settings] * (len(settings) > 1)]


def _is(twin: Twin, change: Change, index: int) -> bool:
    """Whether this database shows that change, and not another."""
    way = change.way
    if not twin.differ(way, index) or _errors(twin, way, index) != change.errors:
        return False
    if change.as_written and not twin.differ(WRITTEN, index):
        return False
    if change.remedy:
        return twin.restores(way, index, change.remedy)
    return not twin.other_settings or not twin.restores(way, index, twin.other_settings)


def same_change(spark: Spark, suspect: Suspect, case: Case, databases: Sequence[Database]) -> int | None:
    change = suspect.fault.change
    assert change is not None
    tried = databases[:_MOST_STORED] if change.way == STORED else databases
    with Lab(spark, case, tried, suspect.reference) as lab, twin_of(lab, suspect.fault.setup, change.old) as twin:
        twin.taken.analyze()
        if suspect.function and suspect.function.lower() not in case.query.lower():
            return None
        return next((index for index in range(len(tried)) if _is(twin, change, index)), None)


def is_change_shown(spark: Spark, suspect: Suspect, case: Case, database: Database) -> bool:
    """Whether ordinary queries on the two Sparks differ."""
    fault = suspect.fault
    assert fault.change is not None
    with Lab(spark, case, [database], suspect.reference) as lab, twin_of(lab, fault.setup, fault.change.old) as twin:
        return any(twin.differ(STORED, 0, both=extra) for extra in CIRCUMSTANCES[:2])


def confirm_change(spark: Spark, suspect: Suspect, minimized: Minimized) -> Finding | None:
    """A finding, once an ordinary query on each Spark has shown it."""
    fault, change, database = suspect.fault, suspect.fault.change, minimized.database
    assert change is not None
    with (
        Lab(spark, minimized.case, [database], suspect.reference) as lab,
        twin_of(lab, fault.setup, change.old) as twin,
    ):
        extra = next((extra for extra in CIRCUMSTANCES if twin.differ(STORED, 0, both=extra)), None)
        if extra is None:
            return None
        old, new, again = (side.outcome(STORED, 0, extra) for side in (twin.old, twin.new, twin.new))
        # Some functions, such as aes_encrypt, give another value each time without saying so.
        if new.cells != again.cells and old.types == new.types and not old.error:
            return None
        mistakes = [(side, found) for side in (twin.new, twin.old) if (found := _mistake(side))]
        remedy = next((r for r in _remedies(twin, change, mistakes) if twin.restores(STORED, 0, r, extra)), ())
        blame = mistakes[0][1].blame if mistakes and not change.remedy else remedy[0][0] if remedy else RELEASE
        cause = ", ".join([_contrast(change), *sorted(functions(twin.taken.tree))])
        case = standalone(twin.taken, fault.setup.with_settings(extra), new)
        return Finding(
            id=finding_id(replace(fault, blame=blame), f"{suspect.function or ''} {cause}"),
            kind=CHANGED,
            status=suspect.status,
            blame=blame,
            cause=cause,
            query=case.query,
            sql=case.text(database),
            statements=tuple(case.statements(database)),
            expected=answer(old),
            actual=answer(new),
            against=change.old.name,
            wrong_side=None if not mistakes else "new" if mistakes[0][0] is twin.new else "old",
            rule=suspect.subject,
            function=suspect.function,
            workaround=tuple(f"{key}={value}" for key, value in remedy),
            extensions=fault.setup.extensions,
            injected=fault.setup.rules,
            ordered=twin.taken.leeway.ordered,
            minimal=minimized.minimal,
            source=suspect.source,
            line=suspect.line,
        )


def _mistake(side: Side) -> Fault | None:
    """Why this side does not answer the query as it is written."""
    if side.is_rejected or not is_wrong(side.lab, handle := side.execution(INTERPRETED).plan, 0):
        return None
    sighting = diagnose(side.lab, side.setup, handle, 0)
    return sighting.fault if sighting else None


def _remedies(twin: Twin, change: Change, mistakes: list[tuple[Side, Fault]]) -> Iterator[Settings]:
    if change.remedy:
        yield change.remedy
    elif mistakes:
        yield from (remedy for side, fault in mistakes if side is twin.new for remedy in remedies(side.lab, fault))
    else:
        new, old = twin.new.lab.spark, twin.old.lab.spark
        added = [key for key in new.flips if key not in old.defaults and not _NO_ANSWER_DEPENDS_ON.search(key)]
        flipped = (((key, new.flips[key]),) for key in sorted(added, key=lambda key: ("legacy" not in key, key)))
        way = AS_SET if change.way == STORED else change.way
        yield from (remedy for remedy in flipped if twin.restores(way, 0, remedy))
