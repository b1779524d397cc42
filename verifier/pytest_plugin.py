"""The `verifier` fixture. Nothing slow is imported, and no Spark is started, until a test uses it."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from os import PathLike
from typing import TYPE_CHECKING

import pytest

from verifier.ir.case import BOUND

if TYPE_CHECKING:
    from verifier.api import Schema, Source

Location = str | PathLike[str]


class Verifier:
    """Its Spark runs in a JVM of its own, so it leaves the suite's SparkSession alone."""

    def assert_rewrite(
        self,
        before: Source,
        after: Source,
        *,
        schema: Schema = None,
        as_predicate: bool = False,
        ansi: bool | None = None,
        strict: bool = False,
        bound: int = BOUND,
        conf: Mapping[str, str] | None = None,
        variables: Mapping[str, str] | None = None,
    ) -> None:
        """Fails unless `after` is a right rewrite of `before`: `proved` or `bounded`."""
        from verifier.api import prove

        __tracebackhide__ = True
        result = prove(
            before,
            after,
            schema=schema,
            as_predicate=as_predicate,
            ansi=ansi,
            strict=strict,
            bound=bound,
            conf=conf,
            variables=variables,
        )
        if not result:
            raise AssertionError(str(result))

    def assert_query(
        self,
        query: Source,
        *,
        schema: Schema = None,
        ansi: bool | None = None,
        strict: bool = False,
        conf: Mapping[str, str] | None = None,
        seed: int = 0,
        variables: Mapping[str, str] | None = None,
    ) -> None:
        """Fails unless Spark gives the query the same answer optimized and unoptimized."""
        from verifier.api import check_query

        __tracebackhide__ = True
        result = check_query(query, schema=schema, ansi=ansi, strict=strict, conf=conf, seed=seed, variables=variables)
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
        allow_unproved: bool = False,
    ) -> None:
        """Fails wherever `verifier check` with these arguments would not exit 0."""
        from verifier import api
        from verifier.commands.check import check

        __tracebackhide__ = True
        request = api._request(rules, scala, jars, extensions, corpus, examples, allow_unproved)
        if not (result := api._checked(check, request, api._options(ansi, conf, strict, seed))):
            raise AssertionError(str(result))


@pytest.fixture(scope="session")
def verifier() -> Verifier:
    """Asserts that a Spark rewrite holds, or that an optimizer rule is sound."""
    return Verifier()
