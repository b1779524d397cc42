"""Where Spark's parser or analyzer would put in the day on which the verifier happens to run."""

from __future__ import annotations

import re
from collections.abc import Iterator

from verifier.inputs.parsing.statements import NotUnderstoodError
from verifier.inputs.parsing.syntax import Syntax
from verifier.spark.install import Installation
from verifier.spark.results import Span

_DAYS_FROM_TODAY = {"yesterday": -1, "today": 0, "now": 0, "tomorrow": 1}
_DAY = rf"""['"]\s*({"|".join(_DAYS_FROM_TODAY)})\b"""
_TIME_OF_DAY = r"""['"]\s*(?:T\d|\d\d?:)"""
_DAY_LITERAL = re.compile(rf"(?is)(date|timestamp\w*)\s*r?{_DAY}.*")
_TIME_LITERAL = re.compile(rf"(?is)(timestamp(?:_ltz)?)\s*(r?{_TIME_OF_DAY}.*)")
_CLOCK = re.compile(
    r"(?i)\b(?:current_(?:date|time|timestamp)|localtimestamp)\b|\b(?:now|curdate|unix_timestamp)\s*\(\s*\)"
    rf"|\b(?:date|timestamp\w*)\s*\(?(?:{_DAY}|{_TIME_OF_DAY})"
)
_FOLDED_IN_ANALYSIS = {"TableValuedFunction": "a table function's arguments", "PivotValue": "the values of a PIVOT"}


def unfolded(syntax: Syntax, spark: Installation) -> Iterator[tuple[Span, str]]:
    """Each literal that depends on the day, as an expression that says so."""
    places = _FOLDED_IN_ANALYSIS | ({"InlineTable": "VALUES"} if spark.version.startswith("3.") else {})
    for span in syntax.all(*places):
        if clock := _CLOCK.search(syntax.text(span)):
            raise NotUnderstoodError(f"{clock[0]} in {places[span.label]} cannot be compared: it changes by the day.")
    for span in syntax.all("TypeConstructor"):
        if found := _DAY_LITERAL.fullmatch(syntax.text(span)):
            word = found[2].lower()
            day = f"date_add(current_date(), {_DAYS_FROM_TODAY[word]})"
            yield span, f"CAST({repr(word) if word == 'now' else day} AS {found[1]})"
        elif found := _TIME_LITERAL.fullmatch(syntax.text(span)):
            yield span, f"CAST({found[2]} AS {found[1]})"
