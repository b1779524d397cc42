"""What a function's docs promise, and what they leave it free to do."""

from __future__ import annotations

import re
from dataclasses import dataclass

from verifier.ir.case import Settings
from verifier.spark.registry import Function

_EXAMPLE = re.compile(r"(?ms)^[ \t]*> (.*?);[ \t]*$(.*?)(?=^[ \t]*> |\Z)")
_SET = re.compile(r"(?is)SET\s+([\w.]+)\s*=\s*(.*)")

_ORDER_MATTERS = (
    r"non-?deterministic|depend\w* on\W+(\w+\W+){0,4}order\b|order[- ](dependent|sensitive)|no (particular|fixed) order"
    r"|\b(row|input|arrival|any|arbitrary|unspecified) order\b|order (in which|they) |order of (the )?(input )?rows"
    r"|\b(some|an arbitrary) value|\bany of (the )?values"
)
_ORDER_MAY_MATTER = r"\b(first|last|arbitrary|ties?|tied|order)\b"
_ORDER_DOES_NOT_MATTER = (
    r"(not depend on|regardless of|independent of|whatever)\W+(\w+\W+){0,3}order|order[- ]independent"
)
_BY_CHARACTERS = {
    "hash": "Spark hashes the bytes by design (SPARK-52828)",
    "xxhash64": "Spark hashes the bytes by design (SPARK-52828)",
    "levenshtein": "Spark counts edits of characters by design (SPARK-47415)",
    "jaro_winkler_similarity": "It measures characters, as levenshtein does",
    "get_json_object": "The names in JSON are case-sensitive",
    "json_tuple": "The names in JSON are case-sensitive",
}
"""Spark's functions that set a collation aside on purpose, and whose docs do not say so."""
_IGNORES_NULLS = r"(ignor|skip|exclud)\w* (\w+ )?null|nulls?( \w+)? (are|is) (ignored|skipped|excluded)"


@dataclass(frozen=True)
class Example:
    sql: str
    result: str
    settings: Settings
    """Those that earlier examples set."""


@dataclass(frozen=True)
class Docs:
    function: Function

    def _says(self, pattern: str) -> bool:
        return re.search(pattern, " ".join(self.function.description.split()), re.IGNORECASE) is not None

    @property
    def examples(self) -> list[Example]:
        found, settings = [], dict[str, str]()
        for sql, result in _EXAMPLE.findall(self.function.examples_as_documented):
            if setting := _SET.fullmatch(sql.strip()):
                settings[setting[1]] = setting[2]
            else:
                found.append(Example(sql.strip(), result.strip(), tuple(settings.items())))
        return found

    @property
    def depends_on_order(self) -> bool:
        return self._says(_ORDER_MATTERS) and not self._says(_ORDER_DOES_NOT_MATTER)

    @property
    def hints_at_order(self) -> bool:
        """It takes a person to tell whether they say that the order of rows matters."""
        return self._says(_ORDER_MAY_MATTER) and not self._says(_ORDER_DOES_NOT_MATTER)

    @property
    def is_approximate(self) -> bool:
        return self._says(r"approximat|estimat|sketch")

    @property
    def hashes(self) -> bool:
        return self._says(r"\bhash") or "hash" in self.function.name

    @property
    def own_equality_of_strings(self) -> str | None:
        """Why it need not go by the collation."""
        if self._says(
            r"\bcase[- ]sensitive|byte[- ](for|by)[- ]byte|(regardless of|ignor\w+|whatever) (\w+ )?collation"
        ):
            return "Its docs say so"
        is_sparks = self.function.implementation.startswith("org.apache.spark.")
        return _BY_CHARACTERS.get(self.function.name) if is_sparks else None

    @property
    def own_equality_of_floats(self) -> str | None:
        pattern = r"IEEE|bit pattern|NaN (is|are) (never|not) equal|(distinguish|tell)\w* (\S+ ){0,3}-0\.0"
        return "Its docs say so" if self._says(pattern) else None

    @property
    def speaks_of_nan(self) -> bool:
        return self._says(r"\bNaNs?\b")

    @property
    def speaks_of_nulls(self) -> bool:
        return self._says(r"null")

    @property
    def promises_to_ignore_nulls(self) -> bool:
        text = " ".join(self.function.description.split())
        sentences = re.split(r"(?<=\.)\s", text)
        plain = " ".join(s for s in sentences if not re.search(r"(?i)\b(if|unless|when|whether|not|never)\b", s))
        # To speak of the non-NULL values is a promise, unless it goes on to speak of the others.
        others = re.search(r"(?i)null", re.sub(r"(?i)non-null|\b(returns?|gives?|is|or) null", "", text))
        return bool(re.search(_IGNORES_NULLS, plain, re.IGNORECASE) or (re.search("(?i)non-null", text) and not others))

    @property
    def speaks_of_no_rows(self) -> bool:
        return self._says(r"empty|no (\w+ )?(rows|input|values)")
