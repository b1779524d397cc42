"""`--data`: tables, and some of their rows, from the user's files."""

from __future__ import annotations

import io
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from verifier.errors import VerifierError
from verifier.inputs.catalog import Catalog
from verifier.inputs.datafiles.tables import inferred_columns, part_files, read_records, retyped, rows_of
from verifier.inputs.parsing.names import Name, name_of
from verifier.inputs.parsing.tables import TableDefinition
from verifier.ir.values import Row
from verifier.spark.errors import RejectedError
from verifier.spark.session import Spark

DATA_ROWS = 200
_TYPED_BY = 1000
"""The rows that tell a column's type and its notation."""


def add_data(spark: Spark, catalog: Catalog, data: Sequence[str]) -> None:
    """A table that the catalog declares keeps its definition. The rows obey its NOT NULLs and its enforced keys."""
    filled = set()
    for argument in data:
        text, equals, location = argument.partition("=")
        if not (name := name_of(text)) or not equals or not location:
            raise VerifierError(f"--data takes NAME=FILE, not {argument!r}.")
        path, table = Path(location).expanduser(), catalog.inputs.get(catalog.find(name) or ())
        if not path.exists():
            raise VerifierError(f"--data {text}: there is no file or folder {location}.")
        if table and table.scratch in filled:
            raise VerifierError(f"--data {text} is given twice. Put its files in one folder, and give that.")
        try:
            definition, rows = _read(spark, name, path, table.definition if table else None)
        except VerifierError as error:
            raise VerifierError(f"--data {text}: {error}") from error
        scratch = (table if table and definition is table.definition else catalog.declare(definition)).scratch
        catalog.rows[scratch] = rows[:DATA_ROWS]
        catalog.private.add(scratch)
        filled.add(scratch)


def _read(
    spark: Spark, name: Name, path: Path, declared: TableDefinition | None
) -> tuple[TableDefinition, tuple[Row, ...]]:
    if not any(map(_is_parquet, part_files(path))):
        names, records = read_records(path, declared.columns if declared else (), _TYPED_BY)
        table = declared or TableDefinition(name, inferred_columns(path, names, records))
        return table, rows_of(table, names, records)
    try:
        columns, rows = spark.read_parquet(path, DATA_ROWS)
    except RejectedError as error:
        raise VerifierError(f"{path} cannot be read as Parquet. {error}") from error
    # Parquet has its own types, so a file that does not fit the declared table takes its place.
    with suppress(VerifierError):
        if declared:
            return declared, retyped(declared, path, columns, rows)
    return TableDefinition(name, columns), rows


def _is_parquet(file: Path) -> bool:
    if file.suffix.lower() == ".parquet":
        return True
    try:
        # What is read from a pipe is gone.
        with file.open("rb") if file.is_file() else io.BytesIO() as stream:
            return stream.read(4) == b"PAR1"
    except OSError as error:
        raise VerifierError(f"Cannot read {file}: {error.strerror}.") from error
