"""`--schema` and `--data`."""

from __future__ import annotations

import re
from collections.abc import Sequence
from pathlib import Path

from verifier.errors import VerifierError
from verifier.inputs.catalog import Catalog
from verifier.inputs.script import Remark, Script
from verifier.inputs.syntax import name_of
from verifier.inputs.text import read_text, tokens
from verifier.ir.case import Table
from verifier.spark.session import RejectedError, Setup, Spark

DEFAULT_TABLE = "t"
DATA_ROWS = 200


def as_file(argument: str) -> Path | None:
    """The file that an argument names, if it is the name of one and not SQL."""
    path = Path(argument)
    try:
        if path.exists() and not path.is_dir():
            return path
    except (OSError, ValueError):
        return None
    if re.fullmatch(r"[^\s()'`]+\.(?i:sql|ddl)", argument) and (
        "/" in argument or not re.fullmatch(r"t\.\w+", argument)
    ):
        raise VerifierError(f"There is no file {argument}.")
    return None


def read_schema(spark: Spark, setup: Setup, schema: str | None) -> Catalog:
    """`schema` is a list of the columns of `t`, DDL, or the name of a file with either."""
    catalog = Catalog()
    if schema is None or not schema.strip():
        return catalog
    path = as_file(schema)
    text, source = (read_text(path), str(path)) if path else (schema, "the schema")
    words = [token[0].upper() for token in tokens(text)]
    if "CREATE" not in words or not {"TABLE", "VIEW"} & {*words}:
        try:
            columns = spark.columns(text.strip().rstrip(";"))
        except RejectedError as error:
            raise VerifierError(f"In {source}: {error}") from error
        catalog.tables[catalog.claim((DEFAULT_TABLE,))] = Table(DEFAULT_TABLE, columns)
        return catalog
    for item in Script(spark, setup, catalog).read(text):
        # A dump has much besides its tables, and only they matter here.
        if isinstance(item, Remark) and item.level == "error" and _is_definition(text, item.line):
            raise VerifierError(f"In {source}, line {item.line}: {item.text}")
    catalog.settings = tuple(pair for pair in catalog.settings if pair[0].startswith("spark."))
    return catalog


def _is_definition(text: str, line: int) -> bool:
    opening = " ".join(text.split("\n")[line - 1 : line + 1])
    return bool(re.search(r"(?i)\bcreate\s+(\w+\s+){0,3}(table|view)\b|\balter\b.*\badd\b|\binsert\b", opening))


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
        scratch = catalog.claim(name_of(name))
        catalog.tables[scratch], catalog.rows[scratch] = Table(scratch, columns), rows
        catalog.private.add(scratch)
