"""A task whose two sides give just the columns that are compared, in the same order and of the same types."""

from __future__ import annotations

import json
from collections.abc import Sequence
from dataclasses import dataclass, replace

from verifier.commands.prove.alignment import Field
from verifier.commands.prove.task import Task
from verifier.commands.prove.widening import views_of
from verifier.ir.case import Case
from verifier.ir.types import quoted


@dataclass(frozen=True)
class Item:
    """One column of the comparison."""

    field: Field
    """The one that it is about."""
    before: str
    after: str


def compared(pairs: Sequence[tuple[Field, Field]]) -> list[Item]:
    items = []
    for old, new in pairs:
        # Each side keeps its own name, so that a name which moves is still seen.
        names = (old.name, new.name) if old.is_named and new.is_named else (old.name, old.name)
        for number, views in enumerate(views_of(old.type, new.type) or ()):
            before, after = (
                f"{view.format(_reference(field))} AS {quoted(name if number == 0 else f'{old.name}, exactly')}"
                for view, field, name in zip(views, (old, new), names, strict=True)
            )
            items.append(Item(old, before, after))
    return items


def evaluated(added: Sequence[Field]) -> list[Item]:
    """Items that agree unless one of these columns of AFTER raises."""
    return [
        Item(field, f"true AS {name}", f"({column} IS NULL) <=> ({column} IS NULL) AS {name}")
        for field in added
        for column, name in [(_reference(field), quoted(f"{field.name} has a value"))]
    ]


def projected(task: Task, items: Sequence[Item], widths: tuple[int, int]) -> Task:
    """`widths` has the number of each side's columns. With no item, the rows are only counted."""
    before, after = ", ".join(item.before for item in items), ", ".join(item.after for item in items)
    return replace(
        task,
        before=_selecting(task.before, before, widths[0], is_stored=task.is_stored),
        after=_selecting(task.after, after, widths[1], is_stored=task.is_stored),
    )


def _reference(field: Field) -> str:
    return f"c{field.position}"


def _selecting(case: Case, select_list: str, width: int, *, is_stored: bool) -> Case:
    def over(source: str) -> str:
        columns = ", ".join(f"c{position}" for position in range(width))
        return f"SELECT {select_list or repr('a row') + ' AS a_row'} FROM {source} AS compared({columns})"

    if case.frame:
        return replace(case, frame=json.dumps({**json.loads(case.frame), "within": over("frame")}))
    table = case.views[-1] if case.views else None
    if (
        is_stored
        and table
        and table.stored
        and not table.columns
        and case.query == f"SELECT * FROM {quoted(table.name)}"
    ):
        # Every column of a stored table is computed, so those that are not compared must go before it is stored.
        return replace(case, views=(*case.views[:-1], replace(table, query=over(f"(\n{table.query}\n)"))))
    return replace(case, query=over(f"(\n{case.query}\n)"))
