"""The rows that an INSERT adds to a table, and those that it keeps, as queries."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence

from verifier.errors import VerifierError
from verifier.inputs.parsing.names import dotted, folded
from verifier.inputs.parsing.statements import Insert, NotUnderstoodError
from verifier.inputs.parsing.tables import Generated, TableDefinition
from verifier.ir.case import Column
from verifier.ir.types import DataType, quoted
from verifier.spark.results import ResultColumn

_FOLDER_NAMES = {
    **dict.fromkeys(("tinyint", "smallint", "int", "bigint"), r"'(0|-?[1-9]\d*)'"),
    "boolean": "'(true|false)'",
    "date": r"'\d{4}-\d\d-\d\d'",
    "string": "(?s).*",
}
"""An overwrite empties the folder that the value names as it is spelled. '01' is not the folder of 1."""


def sources(table: TableDefinition, insert: Insert, given: Sequence[ResultColumn]) -> dict[str, int]:
    """For each column that the query fills, by name in lower case, its position in the query."""
    open_ = [column.name for column in table.columns if column.name.lower() not in insert.partitions]
    names = folded(tuple(column.name for column in given) if insert.by_name else insert.columns or tuple(open_))
    for name in (*names, *insert.partitions):
        table.column(name)
    if len(set(names)) != len(given) or len(names) != len(given) or not insert.partitions.keys().isdisjoint(names):
        raise VerifierError(
            f"The query gives {len(given)} columns, for these of {dotted(table.name)}: {', '.join(names)}."
        )
    return {name: position for position, name in enumerate(names)}


def added_rows(table: TableDefinition, insert: Insert, given: Sequence[ResultColumn], source: str) -> str:
    """`source` is the query's rows, as it would stand after FROM."""
    values = {name: f"c{position}" for name, position in sources(table, insert, given).items()} | dict(
        insert.partitions
    )
    labels = ", ".join(f"c{position}" for position in range(len(given)))
    return f"SELECT {stored_values(table, values)} FROM {source} AS inserted ({labels})"


def stored_values(table: TableDefinition, values: Mapping[str, str]) -> str:
    """A select list of what each column holds once these values, or else its default, are written."""
    generated = {c.column: c.expression for c in table.constraints if isinstance(c, Generated)}

    def stored(column: Column) -> str:
        name = column.name.lower()
        # An identity or a generated column gets NULL, and `check_exact` refuses that.
        value = values.get(name) or (None if name in generated else table.defaults.get(name)) or "NULL"
        return f"{stored_value(table, column, value)} AS {quoted(column.name)}"

    return ", ".join(map(stored, table.columns))


def stored_value(table: TableDefinition, column: Column, value: str) -> str:
    sql = within_length(f"CAST({value} AS {column.type.sql})", column.stored_type)
    if column.name.lower() in table.storage.partitions and column.type.is_text:
        return f"IF({sql} IN ('', '__HIVE_DEFAULT_PARTITION__'), NULL, {sql})"
    return sql


def within_length(sql: str, type: DataType) -> str:
    """Spaces at the end are cut to fit. Anything else that is too long raises."""
    if type.length is None:
        return sql
    fitted = f"rpad({sql}, {type.length})" if type.is_padded else f"substring({sql}, 1, {type.length})"
    too_long = f"length({sql}) > {type.length} AND length(rtrim({sql})) > {type.length}"
    return f"IF({too_long}, raise_error('The value is too long for {type.name.upper()}.'), {fitted})"


def converts(table: TableDefinition, insert: Insert, given: Sequence[ResultColumn]) -> bool:
    filled = sources(table, insert, given)
    return any(given[i].type != table.column(name).stored_type for name, i in filled.items()) or any(
        not table.column(name).type.is_text for name in insert.partitions
    )


def check_exact(table: TableDefinition, insert: Insert, given: Sequence[ResultColumn]) -> None:
    """That `added_rows`, under ANSI, gives just what Spark would write."""
    filled = sources(table, insert, given)
    for column in table.columns:
        name, label = column.name.lower(), f"{dotted(table.name)}.{column.name}"
        if name in filled:
            check_assignable(table, column, given[filled[name]].type)
        if name not in filled and name not in insert.partitions and table.defaults.get(name, "NULL") is None:
            raise NotUnderstoodError(f"It leaves {label} to the table to fill, which is not understood.")
    for name, value in insert.partitions.items() if insert.overwrite else ():
        if value != "NULL" and not re.fullmatch(_FOLDER_NAMES.get(table.column(name).type.name, ""), value):
            raise NotUnderstoodError(f"Which folder of {dotted(table.name)} {name} = {value} names is not understood.")


def check_assignable(table: TableDefinition, column: Column, given: DataType) -> None:
    if not _is_assignable(given, column.stored_type):
        label = f"{dotted(table.name)}.{column.name}"
        raise NotUnderstoodError(f"It writes {given.sql} to {label}, which is {column.stored_type.sql}. Add a CAST.")


def hazards(table: TableDefinition, insert: Insert) -> Iterator[str]:
    """Each reason why Spark may refuse its PARTITION clause."""
    target, named = dotted(table.name).lower(), folded(insert.partition_clause)
    if named and set(named) != set(table.storage.partitions):
        yield f"gives PARTITION ({', '.join(named)}), which are not the partition columns of {target}"
    has_value = [name in insert.partitions for name in table.storage.partitions]
    if has_value != sorted(has_value, reverse=True):
        yield f"gives a value for a partition column of {target}, and none for one before it"
    if "''" in insert.partitions.values():
        yield f"gives '' for a partition of {target}"


def timestamp_default(table: TableDefinition, insert: Insert, given: Sequence[ResultColumn]) -> str | None:
    """A column that it leaves to a default which Spark read in the zone of the table's making."""
    filled = {*sources(table, insert, given), *insert.partitions}
    defaults = (name for name, value in table.defaults.items() if name not in filled and value != "NULL")
    return next((name for name in defaults if table.column(name).type.name == "timestamp"), None)


def misspelled(table: TableDefinition, insert: Insert, given: Sequence[ResultColumn]) -> str | None:
    """A name that is a column's only if letter case is ignored."""
    names = (*insert.columns, *insert.partition_clause, *(column.name for column in given if insert.by_name))
    return next((name for name in names if table.column(name).name != name), None)


def _is_assignable(source: DataType, target: DataType) -> bool:
    if source.name == "void":
        return True
    if source.parts or target.parts:
        alike = (source.name, folded(source.labels)) == (target.name, folded(target.labels))
        return alike and all(
            _is_assignable(one, other) and other.length is None
            for one, other in zip(source.parts, target.parts, strict=True)
        )
    same_family = (source.is_numeric and target.is_numeric) or (source.is_instant and target.is_instant)
    return source == target or same_family or target.is_text


def kept_rows(table: TableDefinition, insert: Insert, old: str, added: str, *, dynamic: bool) -> str | None:
    """None if it keeps none. A `dynamic` overwrite replaces only the partitions that it writes to."""
    if not insert.overwrite:
        return f"SELECT * FROM {old}"
    partitions = [quoted(table.column(name).name) for name in table.storage.partitions]
    if dynamic and len(insert.partitions) < len(partitions):
        same = " AND ".join(f"kept.{name} <=> added.{name}" for name in partitions)
        return f"SELECT * FROM {old} AS kept LEFT ANTI JOIN {added} AS added ON {same}"
    tests = [
        f"{quoted(column.name)} <=> CAST({value} AS {column.type.sql})"
        for name, value in insert.partitions.items()
        for column in [table.column(name)]
    ]
    return f"SELECT * FROM {old} WHERE NOT ({' AND '.join(tests)})" if tests else None
