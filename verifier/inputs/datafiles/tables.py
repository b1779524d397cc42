"""A file, or a folder of part files, as a table's columns and rows."""

from __future__ import annotations

import json
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from verifier.errors import VerifierError
from verifier.inputs.datafiles.conversion import CellError, converted
from verifier.inputs.datafiles.delimited import read_csv
from verifier.inputs.datafiles.inference import inferred
from verifier.inputs.datafiles.json_records import read_json
from verifier.inputs.datafiles.numbers import PLAIN
from verifier.inputs.datafiles.records import COMPRESSIONS, Cell, Head, Number, Record, head_of
from verifier.inputs.parsing.tables import Key, TableDefinition
from verifier.ir.case import Column
from verifier.ir.python_values import to_python
from verifier.ir.types import DataType
from verifier.ir.values import Row, Value

_JSON, _CSV = (".json", ".jsonl", ".ndjson"), (".csv", ".tsv")
_NO_PARTITION = "__HIVE_DEFAULT_PARTITION__"


def part_files(path: Path) -> list[Path]:
    """As in Spark, a name that opens with a dot or an underscore holds no rows."""
    if not path.is_dir():
        return [path]

    def is_hidden(file: Path) -> bool:
        return any(part[0] == "." or (part[0] == "_" and "=" not in part) for part in file.relative_to(path).parts)

    files = sorted(file for file in path.rglob("*") if file.is_file() and not is_hidden(file))
    if not files:
        raise VerifierError(f"{path} holds no data file.")
    return files


def read_records(path: Path, declared: Sequence[Column], most: int) -> tuple[list[str], list[Record]]:
    """The names of the columns, and the first records. A folder named `day=1` gives its files that column."""
    names: list[str] = []
    records: list[Record] = []
    header: set[str] = set()
    for file in part_files(path):
        head, wanted = head_of(file), most - len(records)
        if _is_json(head):
            own, found = read_json(head, wanted)
        else:
            own, found = read_csv(head, [column.name.lower() for column in declared], wanted)
            header = header or set(own)
            if own and set(own) != header:
                raise VerifierError(f"{file} has other columns than the files before it. Give each the same header.")
        folders = [part.split("=", 1) for part in file.relative_to(path).parts[:-1] if "=" in part]
        shared = {
            unquote(key): None if value == _NO_PARTITION else Cell(unquote(value), PLAIN) for key, value in folders
        }
        names += [name for name in (*own, *shared) if name not in names]
        records += [replace(record, values={**record.values, **shared}) for record in found]
        if len(records) >= most:
            break
    return names, records


def _is_json(head: Head) -> bool:
    name = head.path.with_suffix("") if head.path.suffix.lower() in COMPRESSIONS else head.path
    suffix = name.suffix.lower()
    return suffix in _JSON or (suffix not in _CSV and head.text.lstrip().startswith(("{", "[")))


def inferred_columns(path: Path, names: Sequence[str], records: Sequence[Record]) -> tuple[Column, ...]:
    if not names:
        raise VerifierError(f"{path} is empty, so its columns are not known. Declare the table with --schema.")
    if "" in names:
        raise VerifierError(f"{path} has a column with no name. Give it one.")
    return tuple(Column(name, inferred([record.values.get(name) for record in records])) for name in names)


def rows_of(table: TableDefinition, names: Sequence[str], records: Sequence[Record]) -> tuple[Row, ...]:
    if not records:
        return ()
    sources = _sources(table, names, records[0].where)
    columns = [
        _values(column, [record.values.get(source) for record in records], [record.where for record in records])
        for column, source in zip(table.columns, sources, strict=True)
    ]
    return _checked(table, tuple(zip(*columns, strict=True)), [record.where for record in records])


def retyped(table: TableDefinition, path: Path, columns: Sequence[Column], rows: Sequence[Row]) -> tuple[Row, ...]:
    """Rows that came with types of their own, as those of the table."""
    names, places = [column.name for column in columns], [f"{path}, row {n + 1}" for n in range(len(rows))]
    result = []
    for column, source in zip(table.columns, _sources(table, names, str(path)), strict=True):
        own = columns[names.index(source)].type if source else column.stored_type
        values = [row[names.index(source)] if source else None for row in rows]
        if own != column.stored_type:
            try:
                values = _values(column, [_untyped(value, own) for value in values], places)
            except (OverflowError, TypeError) as error:
                raise VerifierError(f"{path}: {source} is {own.sql}, and not {column.stored_type.sql}.") from error
        result.append(values)
    return _checked(table, tuple(zip(*result, strict=True)), places)


def _untyped(value: Value, type: DataType) -> Any:
    """Much as JSON would give it."""
    if value is None:
        return None
    if type.name == "array":
        return [_untyped(item, type.parts[0]) for item in value]
    if type.name == "map":
        return {_untyped(key, type.parts[0]): _untyped(item, type.parts[1]) for key, item in value}
    if type.name == "struct":
        return dict(zip(type.labels, map(_untyped, value, type.parts), strict=True))
    if type.is_numeric:
        return Number(f"{value:f}" if type.name == "decimal" else json.dumps(value))
    plain = to_python(value, type)
    return str(plain).removesuffix("+00:00") if type.is_instant else plain


def _sources(table: TableDefinition, names: Sequence[str], where: str) -> list[str]:
    """For each column its name in the file, or nothing. A file may have more columns or fewer, but not both."""
    given = {name.lower(): name for name in names}
    if twice := next((name for name in names if given[name.lower()] != name), None):
        raise VerifierError(f"{where}: {twice} and {given[twice.lower()]} are one name to Spark. Rename one.")
    missing = [column.name for column in table.columns if column.name.lower() not in given]
    if missing and (unknown := [name for name in names if not table.has(name)]):
        raise VerifierError(
            f"{where}: the file has no {', '.join(missing)}, and the table has no {', '.join(unknown)}. "
            "Give each column the name that the schema has for it."
        )
    return [given.get(column.name.lower(), "") for column in table.columns]


def _values(column: Column, cells: Sequence[Any], places: Sequence[str]) -> list[Value]:
    try:
        return converted(cells, column.stored_type)
    except CellError as error:
        raise VerifierError(f"{places[error.index]}, column {column.name}: {error}") from error


def _checked(table: TableDefinition, rows: tuple[Row, ...], places: Sequence[str]) -> tuple[Row, ...]:
    for problem in _violations(table, rows, places):
        raise VerifierError(f"{problem} Correct the file or the schema.")
    return rows


def _violations(table: TableDefinition, rows: Sequence[Row], places: Sequence[str]) -> Iterator[str]:
    """Of NOT NULL and of the keys. A reference may well lead to a row that was not read."""
    names = [column.name.lower() for column in table.columns]
    keys = [key for key in table.constraints if isinstance(key, Key) and key.assumed]
    seen: dict[tuple[Key, str], str] = {}
    for row, where in zip(rows, places, strict=True):
        for column, value in zip(table.columns, row, strict=True):
            if value is None and not column.nullable:
                yield f"{where}: {column.name} has no value, and is NOT NULL."
        for key in keys:
            values = [row[names.index(name)] for name in key.columns]
            if None not in values and (key, repr(values)) in seen:
                yield f"{where} has the same key ({', '.join(key.columns)}) as {seen[key, repr(values)]}."
            seen[key, repr(values)] = where
