"""The `verifier` fixture. Nothing slow is imported, and no Spark is started, until a test uses it."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from os import PathLike

import pytest

Location = str | PathLike[str]


class Verifier:
    """Its Spark runs in a JVM of its own, so it leaves the suite's SparkSession alone."""

    def assert_rewrite(
        self,
        before: str,
        after: str,
        *,
        schema: Location | None = None,
        as_predicate: bool = False,
        ansi: bool | None = None,
        strict: bool = False,
        conf: Mapping[str, str] | None = None,
    ) -> None:
        """Fails unless `after` is proved to be a right rewrite of `before`."""
        from verifier.api import prove

        __tracebackhide__ = True
        result = prove(before, after, schema=schema, as_predicate=as_predicate, ansi=ansi, strict=strict, conf=conf)
        if not result:
            raise AssertionError(str(result))

    def assert_sound(
        self,
        *rules: str,
        scala: Sequence[Location] | Location = (),
        jars: Sequence[Location] | Location = (),
        extensions: Sequence[str] | str = (),
        corpus: Sequence[Location] | Location = (),
        examples: int | None = None,
        ansi: bool | None = None,
        strict: bool = False,
        conf: Mapping[str, str] | None = None,
        seed: int = 0,
    ) -> None:
        """Fails wherever `verifier check` with these arguments would not exit 0."""
        from verifier import api

        __tracebackhide__ = True
        request = api._request(rules, scala, jars, extensions, corpus, examples)
        if problems := api._problems(request, api._options(ansi, conf, strict, seed)):
            raise AssertionError("\n\n".join(problems))


@pytest.fixture(scope="session")
def verifier() -> Verifier:
    """Asserts that a Spark rewrite holds, or that an optimizer rule is sound."""
    return Verifier()
