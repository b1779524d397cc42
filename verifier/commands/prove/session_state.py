"""Matches the variables, widgets and functions of one script with those of the other."""

from __future__ import annotations

from collections.abc import Iterator

from verifier.commands.prove.sides import AFTER, BEFORE
from verifier.errors import VerifierError
from verifier.inputs.catalog import SqlFunction, Unknown
from verifier.inputs.parsing.names import Name, dotted
from verifier.inputs.parsing.statements import Mode
from verifier.inputs.parsing.text import tokens
from verifier.inputs.program import Output, Program
from verifier.text import plural

Outputs = tuple[str, Output, Output]
"""With what they are."""


def assumptions(*sides: Program) -> list[str]:
    found = [read.about for side in sides for read in side.binder.values.reads if read.about]
    found += [f"{name} is {value}" for side in sides for name, value in side.markers.fixed.items()]
    found += [
        f"the widget {name} has its default, '{default}'"
        for side in sides
        for name, default in side.catalog.widgets.items()
        if name in side.used_variables and name not in side.catalog.variables
    ]
    return list(dict.fromkeys(found))


def notes(*sides: Program) -> list[str]:
    """How to read a counterexample, which shows each value as a table."""
    reads = {read.read.sql: read for side in sides for read in side.binder.values.reads if read.about}
    names = [f"{read.name} as {sql}" for sql, read in reads.items() if isinstance(read, Unknown) or read.read.tables]
    return [f"It reads {', '.join(names)}. With no row there, that is NULL. --var fixes a value."] * bool(names)


def matches(before: Program, after: Program, assumed: list[str]) -> Iterator[Outputs]:
    """It adds to what is `assumed`."""
    for name in before.widgets.keys() & after.widgets.keys():
        if before.widgets[name] != after.widgets[name]:
            raise VerifierError(f"BEFORE and AFTER give the widget {name} different defaults.")
    for name in (name for name in before.assignments if name in after.assignments):
        yield from _assignments(name, before.assignments[name], after.assignments[name])
    for key in dict.fromkeys([*before.function_modes, *after.function_modes]):
        yield from _function(key, before, after, assumed)


def _assignments(name: str, old: list[Output], new: list[Output]) -> Iterator[Outputs]:
    if len(old) != len(new):
        counts = plural(len(old), "value"), len(new)
        raise VerifierError("BEFORE gives the variable {} {}, and AFTER gives it {}.".format(name, *counts))
    for one, other in zip(old, new, strict=True):
        if one != other or one.bound.tables or any(view.stored for view in one.bound.views):
            yield f"the value of the variable {name}", one, other


def _function(key: Name, before: Program, after: Program, assumed: list[str]) -> Iterator[Outputs]:
    """Whoever calls it later must get the same from both, on any arguments."""
    name, is_temporary = f"the function {dotted(key).lstrip('.')}", not key[0]
    old, new = (side.catalog.sql_functions.get(key) for side in (before, after))
    is_called = [key in side.binder.calls for side in (before, after)]
    modes = [side.function_modes.get(key, Mode.CREATE) for side in (before, after)]
    if old is None and new is None:
        if not is_temporary and (modes[0] is Mode.CREATE) != (modes[1] is Mode.CREATE):
            raise VerifierError(f"Only {AFTER if modes[0] is Mode.CREATE else BEFORE} drops {name}.")
    elif not isinstance(old, SqlFunction) or not isinstance(new, SqlFunction):
        side = AFTER if old is None else BEFORE
        if not is_temporary:
            raise VerifierError(f"Only {side} leaves {name} behind. Make it TEMPORARY, or define it in --schema.")
        assumed += [f"nothing else calls {name}, which only {side} leaves behind"] * (not any(is_called))
    elif not (is_temporary and all(is_called)):
        if _words(old.statement.signature) != _words(new.statement.signature):
            raise VerifierError(f"BEFORE and AFTER give {name} different parameters, defaults or RETURNS.")
        if not is_temporary:
            _check_lasting(key, name, before, after)
        yield (
            name,
            before.output(before.functions.on_any_arguments(key)),
            after.output(after.functions.on_any_arguments(key)),
        )


def _check_lasting(key: Name, name: str, before: Program, after: Program) -> None:
    old, new = before.function_modes.get(key), after.function_modes.get(key)
    if old != new and (old, new) != (Mode.CREATE, Mode.REPLACE):
        raise VerifierError(f"For {name}, BEFORE has {old or 'no CREATE'} and AFTER has {new or 'no CREATE'}.")
    if written := before.functions.written_beneath(key) | after.functions.written_beneath(key):
        raise VerifierError(f"{name.capitalize()} outlasts the rows that the script writes to {dotted(min(written))}.")


def _words(sql: str) -> list[str]:
    """Names keep their letter case where they are quoted, as strings do."""
    return [token[0] if token.lastgroup == "quoted" else token[0].upper() for token in tokens(sql)]
