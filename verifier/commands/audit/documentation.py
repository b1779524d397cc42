"""What a function's docs promise, and what they leave it free to do."""

from __future__ import annotations

import re
from dataclasses import dataclass

from verifier.ir.case import Settings
from verifier.spark.registry import Function

_EXAMPLE = re.compile(r"(?ms)^[ \t]*> (.*?);[ \t]*$(.*?)(?=^[ \t]*> |\Z)")
_SET = re.compile(r"(?is)SET\s+([\w.]+)\s*=\s*(.*)")

_ORDER = (
    r"non-?deterministic|depends? on\W+(\w+\W+){0,3}order|order[- ](dependent|sensitive)|in no (particular|fixed) order"
    r"|order of (\w+ ){0,3}(rows|input|values|elements)|(row|input|arrival|any|arbitrary|unspecified) order"
    r"|order (in which|that|they)|\b(first|last|any|some|arbitrary) (\S+ ){0,2}(value|row)\b"
)
_IGNORES_NULLS = r"(ignor|skip|exclud)\w* (\w+ )?null|nulls?( \w+)? (are|is) (ignored|skipped|excluded)|non-null"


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
        return self._says(_ORDER)

    @property
    def is_approximate(self) -> bool:
        return self._says(r"approximat|estimat|sketch")

    @property
    def hashes(self) -> bool:
        return self._says(r"\bhash") or "hash" in self.function.name

    @property
    def has_own_equality_of_strings(self) -> bool:
        return self._says(
            r"case[- ]sensitive|byte[- ](for|by)[- ]byte|(regardless of|ignor\w+|whatever) (\w+ )?collation"
        )

    @property
    def has_own_equality_of_floats(self) -> bool:
        return self._says(r"IEEE|bit pattern|NaN (is|are) (never|not) equal|(distinguish|tell)\w* (\S+ ){0,3}-0\.0")

    @property
    def speaks_of_nulls(self) -> bool:
        return self._says(r"null")

    @property
    def promises_to_ignore_nulls(self) -> bool:
        sentences = re.split(r"(?<=\.)\s", " ".join(self.function.description.split()))
        plain = (sentence for sentence in sentences if not re.search(r"(?i)\b(if|unless|when|whether)\b", sentence))
        return any(re.search(_IGNORES_NULLS, sentence, re.IGNORECASE) for sentence in plain)

    @property
    def speaks_of_no_rows(self) -> bool:
        return self._says(r"empty|no (\w+ )?(rows|input|values)")
