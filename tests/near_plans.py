"""Whole plans, and slips in their structure: what a person changes by mistake, or on purpose, in a query."""

from __future__ import annotations

import re

from verifier.strategies import general
from verifier.strategies.mutation import mutated

_SLIPS: tuple[tuple[str, tuple[str, ...]], ...] = (
    (r"((LEFT|RIGHT|FULL) )?JOIN", ("JOIN", "LEFT JOIN", "RIGHT JOIN", "FULL JOIN")),
    (r"\b(SEMI|ANTI)\b", ("SEMI", "ANTI")),
    (r"(UNION|EXCEPT|INTERSECT)( ALL)?", ("UNION", "UNION ALL", "EXCEPT", "EXCEPT ALL", "INTERSECT", "INTERSECT ALL")),
    (r"SELECT( DISTINCT)?", ("SELECT", "SELECT DISTINCT")),
    (r"\b(count|sum)\((DISTINCT )?(?!\*)", ("count(", "count(DISTINCT ", "sum(", "sum(DISTINCT ")),
    (r"\b(min|max|first|last)\(", ("min(", "max(", "first(", "last(")),
    (r"\b(row_number|rank|dense_rank)\(", ("row_number(", "rank(", "dense_rank(")),
    (r"\b(lag|lead)\((\w+)(, \d)?\)", (r"lag(\2)", r"lead(\2)", r"lag(\2, 2)", r"lag(\2, 4)", r"lead(\2, 5)")),
    (r"(HAVING .*?\)) [<=>]+ \d+", tuple(rf"\1 {op} {n}" for op in (">", ">=", "<", "=") for n in (0, 1, 2, 3, 5))),
    (
        r"(GROUP BY [\d, ]*\d)(?! HAVING|,)",
        tuple(rf"\1 HAVING count(*) {test}" for test in ("> 0", "< 2", "< 4", "< 6")),
    ),
    (r"LIMIT \d+", tuple(f"LIMIT {n}" for n in (1, 2, 3, 4, 6, 100))),
    (r"OFFSET \d+", tuple(f"OFFSET {n}" for n in (0, 1, 2, 4))),
    (r"ORDER BY (?=\d)", ("SORT BY ",)),
    (r"(ORDER BY \w+)( DESC)?( NULLS \w+)?", (r"\1", r"\1 DESC", r"\1 NULLS LAST", r"\1 DESC NULLS FIRST")),
    (
        r"(OVER \([^()]*ORDER BY \w+( DESC)?)( R[^()]*)?\)",
        tuple(rf"\1 {unit} {n} PRECEDING)" for unit in ("ROWS", "RANGE") for n in ("UNBOUNDED", 1, 3, 4)),
    ),
    (r"PARTITION BY \w+ ", ("",)),
    (r"(NOT )?(IN|EXISTS) \(SELECT", (r"\2 (SELECT", r"NOT \2 (SELECT")),
    (r" (=|<|<=) ", (" = ", " <=> ", " < ", " <= ")),
    (r"\b(FROM|JOIN) ([tuv])\b", (r"\1 (SELECT * FROM \2 LIMIT 4) \2", r"\1 (SELECT * FROM \2 ORDER BY 1) \2")),
)


def slipped(writer, sql):
    """With one keyword, function or count changed, where it has any."""
    places = [(found, options) for pattern, options in _SLIPS if (found := list(re.finditer(pattern, sql)))]
    for _ in range(8):
        found, options = writer.pick(places)
        match = writer.pick(found)
        if (new := match.expand(writer.pick(options))) != match[0]:
            return sql[: match.start()] + new + sql[match.end() :]
    return sql


def near_plans(writer):
    """A query of joins, aggregates, windows, sorts, limits and subqueries; a mutation of it; and the trees of both."""
    tree = general.layered(writer, 2)
    if writer.chance(0.3):
        other = mutated(writer, tree)
        return tree.sql, other.sql, [tree, other]
    before = tree.sql
    for _ in range(writer.pick((0, 1, 2))):
        before = slipped(writer, before)
    return before, slipped(writer, before), [tree]
