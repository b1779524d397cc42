"""Reads a SQL script: its definitions go into a catalog, and its queries come out as cases."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from verifier.errors import VerifierError
from verifier.inputs import ddl
from verifier.inputs.catalog import Catalog
from verifier.inputs.syntax import Name, Syntax, name_of, unquoted
from verifier.inputs.text import Statement, has_jinja, statements, tokens
from verifier.ir.case import Case, Column, Database, Table, merged
from verifier.ir.types import quoted
from verifier.ir.values import Row
from verifier.spark.results import Span
from verifier.spark.session import Execution, RejectedError, Setup, Spark

_SET = re.compile(r"(?is)set\s+(?:time\s+zone\s+'(?P<zone>.*)'|(?P<key>`[^`]+`|[\w.:-]+)\s*=\s*(?P<value>.*))")
# These would lead a query away from the scratch tables.
_NOT_SET = ("spark.sql.catalog", "spark.sql.defaultCatalog", "spark.sql.runSQLOnFiles", "spark.sql.warehouse")
_HARMLESS = ("USE", "SHOW", "DESCRIBE", "DESC", "EXPLAIN", "ANALYZE", "REFRESH", "UNCACHE", "COMMENT", "SET", "GRANT")
_NAMES = ("identifierReference", "multipartIdentifier", "tableIdentifier")


@dataclass(frozen=True)
class Query:
    line: int
    case: Case
    database: Database
    private: bool
    """Its rows came from the user's data files."""


@dataclass(frozen=True)
class Remark:
    line: int
    text: str
    level: str
    """`error` for bad input, `skipped` for a query that goes unchecked, or `note`."""


class Script:
    def __init__(self, spark: Spark, setup: Setup, catalog: Catalog) -> None:
        self._spark, self._setup, self.catalog = spark, setup, catalog

    def read(self, text: str) -> Iterator[Query | Remark]:
        if has_jinja(text):
            yield Remark(
                1, "This is a Jinja template. Run `dbt compile`, and check the files in target/compiled.", "skipped"
            )
            return
        for statement in statements(text):
            try:
                yield from self._statement(replace(statement, sql=self._substituted(statement.sql)))
            except VerifierError as error:
                yield Remark(statement.line, str(error), "error")

    def _substituted(self, sql: str) -> str:
        values = {key.rpartition(":")[2]: value for key, value in self.catalog.settings}
        return re.sub(r"\$\{(?:\w+:)?([\w.]+)\}", lambda match: values.get(match[1], match[0]), sql)

    def _statement(self, statement: Statement) -> Iterator[Query | Remark]:
        sql, line = statement.sql, statement.line
        words = [token[0].upper() for _, token in zip(range(8), tokens(sql), strict=False)]
        if setting := _SET.fullmatch(sql):
            yield from self._set(setting, line)
        elif words[0] == "RESET":
            self.catalog.settings = tuple(p for p in self.catalog.settings if words[1:] and p[0] != sql[5:].strip())
        elif words[0] == "ALTER" and re.search(r"(?i)\badd\b.*\b(key|unique)\b", sql, re.DOTALL):
            self._alter(sql)
        elif words[0] not in _HARMLESS and not {"SCHEMA", "DATABASE", "INDEX", "SEQUENCE", "NAMESPACE"} & {*words[1:3]}:
            try:
                syntax = Syntax(self._spark, sql)
            except RejectedError:
                if words[0] != "CREATE" or not self._foreign_table(sql):
                    raise
            else:
                yield from self._parsed(syntax, line)

    def _set(self, setting: re.Match[str], line: int) -> Iterator[Remark]:
        key = "spark.sql.session.timeZone" if setting["zone"] else unquoted(setting["key"])
        value = setting["zone"] or unquoted(setting["value"].strip())
        key = self._spark.setting_names.get(key.lower(), key)
        try:
            if key.startswith(_NOT_SET):
                raise VerifierError("queries run only against scratch tables")
            self._spark.check_settings(self._setup.with_settings(((key, value),)))
        except VerifierError as error:
            if isinstance(error, RejectedError) and "CANNOT_MODIFY" not in error.failure.name:
                raise
            yield Remark(line, f"SET {key} was left out: {error}", "note")
        else:
            self.catalog.settings = merged(tuple(p for p in self.catalog.settings if p[0] != key), ((key, value),))

    def _foreign_table(self, sql: str) -> bool:
        parsed = ddl.parse_foreign(sql)
        if parsed is not None:
            name = self.catalog.claim(ddl.target_of(parsed))
            self.catalog.tables[name] = ddl.foreign_table(self._spark, parsed, name)
        return parsed is not None

    def _alter(self, sql: str) -> None:
        parsed = ddl.parse_foreign(sql)
        name = self.catalog.find(ddl.target_of(parsed)) if parsed else None
        if parsed is None or name not in self.catalog.tables:
            raise VerifierError("This ALTER TABLE cannot be read, or its table is not defined above it.")
        self.catalog.tables[name] = ddl.constrained(self.catalog.tables[name], parsed)

    def _parsed(self, syntax: Syntax, line: int) -> Iterator[Query | Remark]:
        statement = syntax.root.children[0]
        insert = syntax.first("insertInto")
        body = None if insert else syntax.first("query")
        words = syntax.words(body)
        target = syntax.first(*_NAMES, within=insert)
        name = name_of(syntax.text(target)) if target else ()
        if statement.label == "StatementDefault":
            yield self._query(syntax.sql, line)
        elif insert is not None:
            yield from self._insert(syntax, insert, name, line)
        elif words[0] == "DROP":
            self.catalog.drop(self.catalog.find(name) or "")
        elif words[0] in ("CREATE", "REPLACE", "CACHE") and {"TABLE", "VIEW"} & {*words[:7]}:
            if {"LOCATION", "PATH", "'PATH'", '"PATH"'} & {
                *words[words.index("USING") if "USING" in words else 0 :]
            } or syntax.first("locationSpec"):
                yield Remark(line, "Its location was neither read nor written. A scratch table stands in.", "note")
            if not (words[0] == "CACHE" and body is None) and not ("EXISTS" in words[:8] and self.catalog.find(name)):
                yield from self._define(syntax, name, body, line, is_view="VIEW" in words[:7])
        else:
            yield Remark(line, f"{words[0]} was not executed: only queries are checked.", "skipped" if body else "note")

    def _query(self, sql: str, line: int) -> Query:
        case = self.catalog.case(*self.catalog.localized(Syntax(self._spark, sql)))
        private = any(table.name in self.catalog.private for table in case.tables)
        return Query(line, case, self.catalog.database(case), private)

    def _define(self, syntax: Syntax, name: Name, body: Span | None, line: int, *, is_view: bool) -> Iterator[Query]:
        catalog = self.catalog
        if body is None:
            names = [name_of(syntax.text(span)) for span in syntax.all(*_NAMES)]
            model = catalog.tables.get(catalog.find(names[1]) or "") if "LIKE" in syntax.words()[:12] else None
            table = model or ddl.spark_table(self._spark, syntax, "")
            if not table.columns:
                raise VerifierError(f"{'.'.join(name)} lists no columns. List them, or give --data {name[-1]}=PARQUET.")
            scratch = catalog.claim(name)
            catalog.tables[scratch] = replace(table, name=scratch)
            return
        query = self._query(syntax.text(body), line)
        labels = [unquoted(syntax.text(span.children[0])) for span in syntax.all("identifierComment")]
        constant = not query.case.tables and syntax.first("inlineTable") is not None
        if not constant:
            yield query
        if is_view and not constant:
            scratch = catalog.claim(name)
            header = quoted(scratch) + (f" ({', '.join(map(quoted, labels))})" if labels else "")
            read = {table.name for table in query.case.tables} | {
                v for v, (s, _) in catalog.views.items() if s in query.case.views
            }
            catalog.views[scratch] = f"CREATE TEMPORARY VIEW {header} AS {query.case.query}", read
            return
        columns, rows = self._evaluate(query)
        scratch = catalog.claim(name)
        catalog.tables[scratch] = Table(
            scratch, tuple(replace(c, name=n) for c, n in zip(columns, labels, strict=False)) or columns
        )
        catalog.rows[scratch] = rows or ()
        catalog.private |= {scratch} if query.private else set()

    def _insert(self, syntax: Syntax, insert: Span, name: Name, line: int) -> Iterator[Query | Remark]:
        source = syntax.sql[: insert.start] + syntax.sql[insert.end :].strip()
        query = self._query(source, line)
        constant = next(tokens(source))[0].upper() == "VALUES"
        if not constant:
            yield query
        table = self.catalog.tables.get(self.catalog.find(name) or "")
        if "Dir" in insert.label:
            yield Remark(line, "Nothing was written to the directory. Only the query was checked.", "note")
        elif table is None and constant:
            raise VerifierError(f"The table {'.'.join(name)} is not defined. Create it above, or give --schema.")
        elif table is not None:
            rows = self._inserted(syntax, insert, table, query)
            kept = () if "Overwrite" in insert.label else self.catalog.rows.get(table.name, ())
            self.catalog.rows[table.name] = kept + rows
            self.catalog.private |= {table.name} if query.private else set()

    def _inserted(self, syntax: Syntax, insert: Span, table: Table, query: Query) -> tuple[Row, ...]:
        partitions = [syntax.text(span).partition("=") for span in syntax.all("partitionVal", within=insert)]
        values = {name_of(key)[0]: value for key, equals, value in partitions if equals}
        listed = syntax.first("identifierList", within=insert)
        names = (
            list(name_of(syntax.text(listed)))
            if listed
            else [c.name.lower() for c in table.columns if c.name.lower() not in values]
        )
        if "BY NAME" in " ".join(syntax.text(insert).upper().split()):
            names = [column.name.lower() for column in self._evaluate(query)[0]]
        if unknown := set(names) - {column.name.lower() for column in table.columns}:
            raise VerifierError(f"{table.name} has no column {min(unknown)}.")
        values |= {name: f"c{i}" for i, name in enumerate(names)}
        casts = ", ".join(f"CAST({values.get(c.name.lower(), 'NULL')} AS {c.type.sql})" for c in table.columns)
        sql = (
            f"SELECT {casts} FROM ({query.case.query}\n) AS inserted ({', '.join(f'c{i}' for i in range(len(names)))})"
        )
        rows = self._evaluate(replace(query, case=replace(query.case, query=sql)), must_run=not query.case.tables)[1]
        for column, cells in zip(table.columns, zip(*rows, strict=True), strict=False):
            if not column.nullable and None in cells:
                raise VerifierError(f"This inserts NULL into {table.name}.{column.name}, which is NOT NULL.")
        return rows

    def _evaluate(self, query: Query, *, must_run: bool = False) -> tuple[tuple[Column, ...], tuple[Row, ...]]:
        """The query's columns, and its rows as it is written. It has none if it raises."""
        with self._spark.scope() as scope:
            planned = self._spark.plan(f"{scope}/rows", query.case, self._setup, optimize=False, trees=False).value
            [run] = self._spark.run(query.case, [Execution(planned.handle)], [query.database]).value
        if (error := run.outcomes[0].error) and must_run:
            raise VerifierError(error.message.strip())
        return tuple(Column(*column) for column in planned.columns), tuple(run.outcomes[0].rows)
