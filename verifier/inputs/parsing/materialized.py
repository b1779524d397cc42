"""Materialized views and a pipeline's live tables, as the CREATE TABLE AS that gives their rows.

Spark's parser lacks most of their spellings, so the words around the query are read here, and the rest by Spark.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

from verifier.errors import VerifierError
from verifier.inputs.parsing import statements as st
from verifier.inputs.parsing.names import name_of
from verifier.inputs.parsing.statements import NotUnderstoodError, Statement
from verifier.inputs.parsing.text import tokens
from verifier.ir.types import quoted

_KIND = "(?:MATERIALIZED VIEW|LIVE TABLE)"
_NAME = r"(?:\w+|`)(?: \. (?:\w+|`))*"
_CREATE = re.compile(
    rf"CREATE (?P<replace>OR (?:REPLACE|REFRESH) )?(?P<private>TEMPORARY |PRIVATE )?(?P<kind>{_KIND}|LIVE VIEW) "
    rf"(?P<absent>IF NOT EXISTS )?(?P<name>{_NAME}) "
)
_STREAMING = re.compile(r"CREATE (OR \w+ )?(TEMPORARY |PRIVATE )?STREAMING (LIVE )?(TABLE|VIEW) ")
_REFRESH = re.compile(rf"REFRESH {_KIND} (?P<name>{_NAME}) (?:FULL |SYNC )*")
_DROP = re.compile(rf"DROP {_KIND} (?P<exists>IF EXISTS )?(?P<name>{_NAME}) ")
# When it is refreshed has no bearing on what a refresh gives.
_SCHEDULE = re.compile(
    r"SCHEDULE (?:REFRESH )?(?:EVERY \d+ \w+ |CRON ' (?:AT TIME ZONE ' )?)|TRIGGER ON UPDATE |CLUSTER BY AUTO "
)
_EXPECTATION = re.compile(
    r"CONSTRAINT \S+ EXPECT (?P<test>\( .* \)) (?:ON VIOLATION (?P<action>DROP ROW|FAIL UPDATE) )?"
)
_NULL_VIOLATES = "an expectation that is NULL counts as violated"


@dataclass(frozen=True)
class _Words:
    """Tokens in upper case, each followed by a space, with a quoted one cut to its quote."""

    sql: str
    found: Sequence[re.Match[str]]

    def __str__(self) -> str:
        return "".join((t[0][0] if t.lastgroup == "quoted" else t[0].upper()) + " " for t in self.found)

    def part(self, start: int, end: int | None = None) -> _Words:
        """By places in its string."""
        words = str(self)
        first, last = words.count(" ", 0, start), words[:end].strip().count(" ") + 1
        return _Words(self.sql, self.found[first:last])

    @property
    def text(self) -> str:
        return self.sql[self.found[0].start() : self.found[-1].end()] if self.found else ""

    def outermost(self, word: str) -> Iterator[int]:
        """The indexes of the tokens that are this word, outside any brackets."""
        depth = 0
        for index, token in enumerate(self.found):
            depth += (token[0] == "(") - (token[0] == ")")
            if depth == 0 and token[0].upper() == word:
                yield index

    def __getitem__(self, part: slice) -> _Words:
        return _Words(self.sql, self.found[part])


def is_for_a_pipeline(sql: str) -> bool:
    """In words that PostgreSQL's materialized views lack."""
    created = _CREATE.match(str(_Words(sql, list(tokens(sql)))))
    return bool(created and (created["replace"] or "LIVE" in created["kind"]))


def statement_of(sql: str, by_spark: Callable[[str], Statement]) -> Statement | None:
    """None for any other statement."""
    if not re.search(r"(?i)\b(materialized|live|streaming)\b", sql):
        return None
    words = _Words(sql, list(tokens(sql)))
    if found := _CREATE.match(str(words)):
        return _create(words, found, by_spark)
    if found := _REFRESH.fullmatch(str(words)):
        return st.Refresh(name=name_of(words.part(*found.span("name")).text))
    if found := _DROP.fullmatch(str(words)):
        return st.Drop(name_of(words.part(*found.span("name")).text), bool(found["exists"]))
    if str(words).startswith("REFRESH MATERIALIZED VIEW "):
        return st.Refresh()
    return st.Other("CREATE STREAMING TABLE", has_query=True) if _STREAMING.match(str(words)) else None


def _create(words: _Words, header: re.Match[str], by_spark: Callable[[str], Statement]) -> Statement:
    name, rest = words.part(*header.span("name")).text, words.part(header.end())
    elements: list[_Words] = []
    if str(rest).startswith("( ") and (end := next(rest.outermost(")"), 0)):
        listed, rest = rest[1:end], rest[end + 1 :]
        elements = list(_split(listed))
    if (start := next(rest.outermost("AS"), None)) is None:
        raise VerifierError(f"{name} has no AS and query.")
    clauses, query = rest[:start], rest[start + 1 :].text
    kept = [clauses]
    if schedule := _SCHEDULE.search(str(clauses)):
        kept = [clauses[: str(clauses).count(" ", 0, schedule.start())], clauses.part(schedule.end())]
    expectations = [(element, found) for element in elements if (found := _EXPECTATION.fullmatch(str(element)))]
    columns = [element for element in elements if not _EXPECTATION.fullmatch(str(element))]
    query = _expecting(_named(query, columns), expectations)
    if header["kind"] == "LIVE VIEW":
        opening = "CREATE OR REPLACE TEMPORARY VIEW"
    else:
        opening = f"CREATE {'OR REPLACE ' * bool(header['replace'])}TABLE {header['absent'] or ''}"
    statement = by_spark(f"{opening} {name} {' '.join(part.text for part in kept)} AS {query}")
    typed = ", ".join(column.text for column in columns if not _is_only_a_name(column))
    declared = by_spark(f"CREATE TABLE {name} ({typed})") if typed else None
    if not isinstance(statement, st.CreateTableAs | st.CreateView) or not isinstance(declared, st.CreateTable | None):
        return statement
    assumptions = (_NULL_VIOLATES,) * any(found["action"] for _, found in expectations)
    if header["private"] and isinstance(statement, st.CreateTableAs):
        assumptions += (f"nothing outside the pipeline reads {name}, which is private",)
    return st.CreateInPipeline(_with_layout(statement), declared.definition if declared else None, assumptions)


def _with_layout(statement: st.CreateTableAs | st.CreateView) -> st.CreateTableAs | st.CreateView:
    if isinstance(statement, st.CreateView):
        return statement
    storage = statement.definition.storage
    storage = replace(storage, layout=(*storage.layout, "materialized view"))
    return replace(statement, definition=replace(statement.definition, storage=storage))


def _split(listed: _Words) -> Iterator[_Words]:
    """At its commas, apart from those within a type's angle brackets."""
    start = 0
    for end in (*listed.outermost(","), len(listed.found)):
        element = listed[start:end]
        if "EXPECT (" in str(element) or str(element).count("<") <= str(element).count(">"):
            yield element
            start = end + 1
    if start < len(listed.found):
        raise NotUnderstoodError(f"{listed[start:].text} is not understood.")


def _is_only_a_name(column: _Words) -> bool:
    return bool(re.fullmatch(r"\S+ (COMMENT ['\"] )?", str(column)))


def _named(query: str, columns: Sequence[_Words]) -> str:
    if not any(map(_is_only_a_name, columns)):
        return query
    if not all(map(_is_only_a_name, columns)):
        raise NotUnderstoodError("Its list gives types for only some columns. Give them for all, or for none.")
    names = ", ".join(quoted(name_of(column[:1].text)[0]) for column in columns)
    return f"SELECT * FROM ({query}) AS listed ({names})"


def _expecting(query: str, expectations: Sequence[tuple[_Words, re.Match[str]]]) -> str:
    """An expectation with no action only counts rows, but it too must resolve, and may raise."""
    tests = {
        action: " AND ".join(
            words.part(*found.span("test")).text for words, found in expectations if found["action"] == action
        )
        for action in ("FAIL UPDATE", "DROP ROW")
    }
    condition = tests["DROP ROW"]
    counted = [words.part(*found.span("test")).text for words, found in expectations if not found["action"]]
    condition = " AND ".join(filter(None, [*(f"({test} OR true)" for test in counted), condition]))
    if tests["FAIL UPDATE"]:
        condition = f"IF({tests['FAIL UPDATE']}, {condition or 'true'}, raise_error('An expectation is violated.'))"
    return f"SELECT * FROM ({query}) WHERE {condition}" if condition else query
