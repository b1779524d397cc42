"""`--data`: tables, and some of their rows, from the user's files."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from verifier.errors import VerifierError
from verifier.inputs.catalog import Catalog
from verifier.inputs.parsing.names import name_of
from verifier.inputs.parsing.tables import TableDefinition
from verifier.spark.errors import RejectedError
from verifier.spark.session import Spark

DATA_ROWS = 200


def add_data(spark: Spark, catalog: Catalog, data: Sequence[str]) -> None:
    for argument in data:
        name, equals, location = argument.partition("=")
        if not name_of(name) or not equals:
            raise VerifierError(f"--data takes NAME=PARQUET, not {argument!r}.")
        if not Path(location).exists():
            raise VerifierError(f"--data {name}: there is no file or folder {location}.")
        try:
            columns, rows = spark.read_parquet(Path(location), DATA_ROWS)
        except RejectedError as error:
            raise VerifierError(f"--data {name}: {location} cannot be read as Parquet. {error}") from error
        scratch = catalog.declare(TableDefinition(name_of(name), columns)).scratch
        catalog.rows[scratch] = rows
        catalog.private.add(scratch)
