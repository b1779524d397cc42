"""Which database a file was written for, and where its statements end."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from enum import StrEnum

from verifier.inputs.parsing.text import SPARK_LEXER, StatementText, lexer, statements, tokens


class Dialect(StrEnum):
    SPARK = "spark"
    POSTGRES = "postgres"
    MYSQL = "mysql"
    UNKNOWN = ""
    """Not Spark's. Each type is read as widely as either of the others would read it."""

    @property
    def lexer(self) -> re.Pattern[str]:
        return _LEXERS.get(self, SPARK_LEXER)


_LEXERS = {
    # A backslash escapes nothing in a plain string, and opens a command of psql.
    Dialect.POSTGRES: lexer(
        r"""(?<!\w)[eE]'(?:[^'\\]|\\.|'')*+'|'(?:[^']|'')*+'|"(?:[^"]|"")*+\"""", r"--[^\r\n]*|\\[^\n]*"
    ),
    Dialect.MYSQL: lexer(r"""'(?:[^'\\]|\\.|'')*+'|"(?:[^"\\]|\\.)*+"|`(?:[^`]|``)*+`""", r"--[^\n]*|\#[^\n]*"),
}
_DUMPS = {
    Dialect.POSTGRES: r"(?m)^-- PostgreSQL database (cluster )?dump|^\\(restrict|connect) |^SET standard_conforming",
    Dialect.MYSQL: r"(?m)^-- (MySQL|MariaDB) dump|^/\*M?!\d{5}|^DELIMITER ",
}
# A type's name follows a column's, where a column of that name would follow a bracket or a comma.
_TYPE = r"[^(,] "
_SIGNS = {
    Dialect.SPARK: rf"{_TYPE}(STRING\b|(ARRAY|MAP|STRUCT) <)|\bUSING (PARQUET|DELTA|ORC|ICEBERG|CSV|JSON|AVRO|HIVE)\b",
    Dialect.MYSQL: rf"{_TYPE}(AUTO_INCREMENT|UNSIGNED|MEDIUMINT|(TINY|MEDIUM|LONG)(TEXT|BLOB)|\w*INT \(|ENUM \()"
    r"|\b(ENGINE|CHARSET) =|(,|UNIQUE) KEY \S* ?\(|^ALTER TABLE .* MODIFY ",
    Dialect.POSTGRES: rf"{_TYPE}((SMALL|BIG)?SERIAL|CHARACTER VARYING|INT[248]|FLOAT[48]|TIMESTAMPTZ)\b"
    rf"|{_TYPE}(BYTEA|JSONB|UUID)\b"
    r'|: :|\[ \]|\bTIME ZONE\b|[(,] "|^ALTER TABLE ONLY | OWNER TO |^CREATE (TYPE|DOMAIN|EXTENSION|SEQUENCE) ',
    Dialect.UNKNOWN: rf"{_TYPE}(TEXT|BLOB|JSON|DATETIME|NVARCHAR|BOOL|MONEY|DOUBLE PRECISION)\b"
    r"|(?<!NOT)(?<!AULT) NULL [,)]",
}
_SPARK_TABLE = re.compile(_SIGNS[Dialect.SPARK])
_DEFINITION = re.compile(r"(?i)(create|alter)\b")


def split(text: str, spark_takes: Callable[[str], bool]) -> tuple[Dialect, list[StatementText]]:
    """One file has one dialect: `numeric` means more in a PostgreSQL schema, even in a statement that Spark takes."""
    dialect = next((dialect for dialect, marks in _DUMPS.items() if re.search(marks, text)), None)
    if dialect is None:
        found = statements(text)
        dialect = _guessed(found, spark_takes)
        if dialect not in _LEXERS:
            return dialect, found
    return dialect, statements(_without_scripts(text), dialect.lexer)


def is_for_spark(sql: str, dialect: Dialect) -> bool:
    return dialect is Dialect.SPARK or bool(_SPARK_TABLE.search(_words(sql, dialect)))


def _words(sql: str, dialect: Dialect) -> str:
    return " ".join(t[0][0] if t.lastgroup == "quoted" else t[0].upper() for t in tokens(sql, dialect.lexer))


def _guessed(found: Sequence[StatementText], spark_takes: Callable[[str], bool]) -> Dialect:
    seen = set()
    for statement in (statement for statement in found if _DEFINITION.match(statement.sql)):
        words = _words(statement.sql, Dialect.SPARK)
        dialect = next((dialect for dialect, signs in _SIGNS.items() if re.search(signs, words)), Dialect.SPARK)
        if dialect is not Dialect.SPARK and dialect not in seen and not spark_takes(statement.sql):
            seen.add(Dialect.MYSQL if "`" in words else dialect)
    known = seen - {Dialect.UNKNOWN}
    return known.pop() if len(known) == 1 else Dialect.UNKNOWN if seen else Dialect.SPARK


def _without_scripts(text: str) -> str:
    """Without what has semicolons of its own: rows for COPY, and the bodies of routines. Lines keep their numbers."""

    def blanked(match: re.Match[str]) -> str:
        return ";" + "\n" * match[0].count("\n")

    text = re.sub(r"(?ms)^COPY [^\n]* FROM stdin;$.*?^\\\.$", blanked, text)
    text = re.sub(r"(?ms)^\s*BEGIN ATOMIC$.*?^END;|\bDO (INSTEAD )?\( .*?^\);", blanked, text)
    text = re.sub(r"(?msi)^DELIMITER ([^;\s]\S*|;\S+)$(.*?)^DELIMITER ;$", _routines, text)
    # mysqldump hides these from servers that do not know them.
    return re.sub(r"(?is)/\*M?!\d+ (NOT ENFORCED|ALTER TABLE .*?) ?\*/", r"\1", text)


def _routines(match: re.Match[str]) -> str:
    return "\n" + match[2].replace(";", "\0").replace(match[1].replace(";", "\0"), ";").replace("\0", ",")[1:]
