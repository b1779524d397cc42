"""Matches what one script gives and leaves behind with what the other does. What has no match is refused by name."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from dataclasses import dataclass, field, replace

from verifier.commands.prove import session_state as session
from verifier.commands.prove.sides import AFTER, BEFORE
from verifier.errors import VerifierError
from verifier.inputs import storing
from verifier.inputs.catalog import InputTable, LazyView, Obscured, WrittenTable
from verifier.inputs.parsing.names import Name, dotted, end_alike
from verifier.inputs.parsing.statements import Mode
from verifier.inputs.parsing.tables import TableDefinition
from verifier.inputs.program import Output, Program
from verifier.ir.types import DataType
from verifier.text import plural


@dataclass(frozen=True)
class Match:
    label: str
    before: Output
    after: Output
    is_stored: bool = False
    """It is a table or a view, which others read by its columns' names."""
    is_blind: bool = False
    """Its rows are written to where we cannot see what becomes of them."""
    is_of_session: bool = False
    """It is a variable's value or a function, on whose being the same the other matches rest."""


@dataclass
class Matching:
    matches: list[Match] = field(default_factory=list)
    assumptions: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def about(self, table: Name) -> list[Match]:
        own = [match for match in self.matches if end_alike((*match.label.split("."),), table)]
        if not own:
            raise VerifierError(f"{dotted(table)} is not left on both sides, so it cannot be compared.")
        return [*(match for match in self.matches if match.is_of_session and match not in own), *own]


def matched(before: Program, after: Program, others: Collection[Name] = ()) -> Matching:
    """The tables in `others` are compared elsewhere."""
    found = Matching([], before.assumptions + after.assumptions, before.notes + after.notes)
    if len(before.queries) != len(after.queries):
        counts = (plural(len(side.queries), "result") for side in (before, after))
        raise VerifierError("BEFORE gives {}, and AFTER gives {}. Each query needs one to match it.".format(*counts))
    found.assumptions += session.assumptions(before, after)
    found.notes += session.notes(before, after)
    found.matches += (
        Match(*parts, is_stored=True, is_of_session=True) for parts in session.matches(before, after, found.assumptions)
    )
    for number, pair in enumerate(zip(before.queries, after.queries, strict=True), 1):
        found.matches.append(Match(f"query {number}", *pair))
    _match_blind_writes(before, after, found)
    skipped = {side.catalog.find(name, fuller=False) for side in (before, after) for name in others}
    for key in dict.fromkeys([*_touched(before), *_touched(after)]):
        if key not in skipped:
            _match_relation(key, before, after, found)
    if not found.matches:
        raise VerifierError("There is no query, and no table is written.")
    found.assumptions += _alike_spellings(before, after)
    if hazard := next((hazard for hazard in after.hazards if hazard not in before.hazards + before.granted), None):
        raise VerifierError(f"Only AFTER {hazard}, so Spark may refuse it.")
    if paths := before.paths ^ after.paths:
        raise VerifierError(f"Only one side writes files to {min(paths)[0]}.")
    compared = {view for match in found.matches for view in match.after.bound.views}
    written = (after.catalog.relations.get(key or ()) for key in skipped)
    compared |= {view for table in written if isinstance(table, WrittenTable) for view in table.contents.views}
    if dead := next((view for view in after.writes if view not in compared and view not in before.writes), None):
        raise VerifierError(f"AFTER computes rows for {dead.name} that it never reads or keeps, and that may raise.")
    return found


def _match_blind_writes(before: Program, after: Program, found: Matching) -> None:
    old, new = ([write.words for write in side.blind_writes] for side in (before, after))
    if old != new:
        raise VerifierError(
            f"BEFORE does {'; '.join(old) or 'no such write'}, and AFTER does {'; '.join(new) or 'no such write'}. "
            "To compare what a table then holds, give its columns with --schema."
        )
    for one, other in zip(before.blind_writes, after.blind_writes, strict=True):
        found.matches.append(Match(one.words, one.output, other.output, is_stored=one.keeps_names, is_blind=True))


def _touched(side: Program) -> list[Name]:
    changed = [key for key, relation in side.catalog.relations.items() if relation is not side.initial.get(key)]
    return [*changed, *sorted(side.dropped)]


def _name(key: Name) -> str:
    return dotted(key).lstrip(".")


def _match_relation(key: Name, before: Program, after: Program, found: Matching) -> None:
    old, new = (side.catalog.relations.get(key) for side in (before, after))
    if isinstance(old, Obscured) or isinstance(new, Obscured):
        raise VerifierError(f"{_name(key)} cannot be compared, since its definition is not understood.")
    if isinstance(old, InputTable) and isinstance(new, InputTable):
        if old.definition != new.definition:
            raise VerifierError(f"BEFORE and AFTER define {_name(key)} in different ways.")
        if key in before.created and key not in after.created:
            found.assumptions.append(f"{_name(key)} is there for AFTER as BEFORE declares it")
        elif key in after.created:
            _check_modes(key, before, after)
    elif old is None and new is None:
        _check_drops(key, before, after)
        modes = [side.created.get(key) for side in (before, after)]
        if key[0] and modes[0] != modes[1] and {*modes} - {None, Mode.CREATE}:
            found.assumptions.append(f"{_name(key)} is only for staging, and holds no rows that must be kept")
    elif old is None or new is None:
        _match_one_sided(key, before, after, found)
    elif isinstance(old, LazyView) != isinstance(new, LazyView):
        raise VerifierError(f"{_name(key)} is a table on one side and a view on the other, which cannot be compared.")
    elif not (before.is_temporary(key) and all(key in side.binder.spellings for side in (before, after))):
        if key in before.declared and key not in after.created:
            found.assumptions.append(f"{_name(key)} is there for AFTER as BEFORE declares it")
        elif not before.is_temporary(key):
            _check_modes(key, before, after)
            found.assumptions += _beneath_view(key, before, after)
        if not isinstance(old, LazyView) and not isinstance(new, LazyView):
            found.notes += _compare_tables(key, old.definition, new.definition)
        elif _padded_columns(before, key) != _padded_columns(after, key):
            raise VerifierError(f"BEFORE and AFTER give {_name(key)} different CHAR columns, which cannot be compared.")
        found.matches.append(Match(_name(key), before.contents(key), after.contents(key), is_stored=True))


def _padded_columns(side: Program, view: Name) -> dict[int, DataType]:
    """Whoever compares one of these with a string gets that padded too."""
    types = [column.type for column in side.binder.columns(side.contents(view).bound)]
    return {i: type for i, type in enumerate(types) if any(part.is_padded for part in type.walk())}


def _beneath_view(key: Name, before: Program, after: Program) -> list[str]:
    """A view outlasts the rows that its tables have now."""
    old, new = (side.under_views.get(key, set()) for side in (before, after))
    if old != new:
        table = _name(min(old ^ new))
        raise VerifierError(f"Only one side writes {table} and leaves the view {_name(key)} reading it.")
    return [f"nothing else writes to {_name(table)}, which the view {_name(key)} reads" for table in old]


def _check_modes(key: Name, before: Program, after: Program) -> None:
    old, new = before.created.get(key), after.created.get(key)
    # Where the table is there already, the first raises.
    if old != new and (old, new) != (Mode.CREATE, Mode.REPLACE):
        raise VerifierError(
            f"For {_name(key)}, BEFORE has {old or 'no CREATE'} and AFTER has {new or 'no CREATE'}. "
            "They do different things to a table that is there, or is not."
        )


def _check_drops(key: Name, before: Program, after: Program) -> None:
    """A table that one side makes and drops again was only for staging."""
    dropping = [
        name for name, side in ((BEFORE, before), (AFTER, after)) if key in side.dropped and key not in side.created
    ]
    if len(dropping) == 1 and not all(key in side.dropped for side in (before, after)):
        raise VerifierError(f"Only {dropping[0]} drops {_name(key)}.")


def _match_one_sided(key: Name, before: Program, after: Program, found: Matching) -> None:
    name, side = (BEFORE, before) if key in before.catalog.relations else (AFTER, after)
    if key in side.initial or key not in side.created:
        raise VerifierError(f"Only {AFTER if name == BEFORE else BEFORE} drops {_name(key)}.")
    relation = side.catalog.relations[key]
    is_staging = key in side.binder.spellings
    if isinstance(relation, InputTable) and is_staging:
        return
    if not is_staging and not side.is_temporary(key):
        raise VerifierError(f"Only {name} leaves {_name(key)} behind, so there is nothing to compare it with.")
    if not (is_staging and side.is_temporary(key)):
        found.assumptions.append(f"nothing else reads {_name(key)}, which only {name} leaves behind")


def _compare_tables(key: Name, old: TableDefinition, new: TableDefinition) -> list[str]:
    """All but their rows and the names and plain types of their columns, which running them compares."""
    is_lossy = any(map(storing.changes_values, (old, new)))
    differences = {
        "location or options": old.storage.location != new.storage.location,
        "format": is_lossy and old.storage.format != new.storage.format,
        "partitioning": is_lossy and old.storage.partitions != new.storage.partitions,
        "constraints": set(old.constraints) != set(new.constraints),
        "defaults": (old.defaults, old.collation) != (new.defaults, new.collation),
        "NOT NULL, CHAR or VARCHAR": any(
            (a.nullable, a.declared) != (b.nullable, b.declared)
            for a in old.columns
            for b in new.columns
            if a.name.lower() == b.name.lower()
        ),
    }
    if what := next((what for what, differs in differences.items() if differs), None):
        raise VerifierError(f"BEFORE and AFTER give {_name(key)} different {what}, which cannot be compared.")
    is_laid_out_alike = replace(old.storage, location=()) == replace(new.storage, location=())
    return [] if is_laid_out_alike else [f"{_name(key)} is stored in another format or layout."]


def _alike_spellings(before: Program, after: Program) -> Iterator[str]:
    """`prod.t` may stand for the schema's `t`. But then `dev.t` does not, and `t` may not."""
    records = [record for side in (before, after) for record in (side.binder.spellings, side.binder.targets)]
    for key in {key for record in records for key in record}:
        names = sorted({name for record in records for name in record.get(key, ())})
        if len(names) > 1 and any(len(name) > len(key) for name in names):
            raise VerifierError(
                f"{' and '.join(map(dotted, names))} may be different tables, and the schema has only {dotted(key)}. "
                "Declare each by its full name."
            )
        if len(names) > 1:
            yield f"{' and '.join(map(dotted, names))} are the same table"
