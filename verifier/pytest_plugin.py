"""The `verifier` fixture. Nothing slow is imported, and no Spark is started, until a test uses it."""

from __future__ import annotations

import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from os import PathLike
from typing import TYPE_CHECKING, Any

import pytest

from verifier.ir.case import BOUND
from verifier.ir.verdict import TIMEOUT

if TYPE_CHECKING:
    from verifier.api import Generated, Schema, Source

Location = str | PathLike[str]


class Verifier:
    """Its Spark runs in a JVM of its own, so it leaves the suite's SparkSession alone."""

    def __init__(self) -> None:
        self._has_fired: dict[str, bool] = {}

    def assert_rewrite(
        self,
        before: Source,
        after: Source,
        *,
        schema: Schema = None,
        holes: str | None = None,
        assume: Sequence[str] | str = (),
        as_predicate: bool = False,
        by_name: bool = False,
        allow_new_columns: bool = False,
        ignore_types: bool = False,
        ignore_columns: Sequence[str] | str = (),
        tolerance: float = 0,
        data: Mapping[str, Location] | None = None,
        ansi: bool | None = None,
        strict: bool = False,
        bound: int = BOUND,
        timeout: float = TIMEOUT,
        budget: float | None = None,
        conf: Mapping[str, str] | None = None,
        variables: Mapping[str, str] | None = None,
        spark_home: Location | None = None,
    ) -> None:
        """Fails unless `after` is a right rewrite of `before`: `proved` or `bounded`."""
        from verifier.api import prove

        __tracebackhide__ = True
        result = prove(
            before,
            after,
            schema=schema,
            holes=holes,
            assume=assume,
            as_predicate=as_predicate,
            by_name=by_name,
            allow_new_columns=allow_new_columns,
            ignore_types=ignore_types,
            ignore_columns=ignore_columns,
            tolerance=tolerance,
            data=data,
            ansi=ansi,
            strict=strict,
            bound=bound,
            timeout=timeout,
            budget=budget,
            conf=conf,
            variables=variables,
            spark_home=spark_home,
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
        spark_home: Location | None = None,
    ) -> None:
        """Fails unless Spark gives the query the same answer optimized and unoptimized."""
        from verifier.api import check_query

        __tracebackhide__ = True
        result = check_query(
            query,
            schema=schema,
            ansi=ansi,
            strict=strict,
            conf=conf,
            seed=seed,
            variables=variables,
            spark_home=spark_home,
        )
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
        spark_home: Location | None = None,
    ) -> None:
        """Fails wherever `verifier check` with these arguments would not exit 0."""
        from verifier import api
        from verifier.commands.check import check

        __tracebackhide__ = True
        request = api._request(rules, scala, jars, extensions, corpus, examples, allow_unproved)
        if not (result := api._checked(check, request, api._options(ansi, conf, strict, seed), spark_home)):
            raise AssertionError(str(result))

    def assert_toggle(
        self,
        query: str | Generated,
        rows: Sequence[Any] | Mapping[str, Sequence[Any]],
        *,
        schema: Schema,
        rule: str,
        scala: Sequence[Location] | Location = (),
        jars: Sequence[Location] | Location = (),
        extensions: Sequence[str] | str = (),
        ansi: bool | None = None,
        strict: bool = False,
        conf: Mapping[str, str] | None = None,
        variables: Mapping[str, str] | None = None,
        spark_home: Location | None = None,
    ) -> bool:
        """Fails unless these rows give the same answer with the rule off and on. True if the rule changed the plan."""
        from verifier import api
        from verifier.commands.toggle import Request, toggle

        __tracebackhide__ = True
        request = Request(str(query), rows, api._schema(schema), rule, api._code(scala, jars, extensions))
        result = api._run(toggle, request, api._options(ansi, conf, strict, variables=variables), spark_home)
        self._has_fired[rule] = self._has_fired.get(rule, False) or result.fired
        if result.difference:
            raise AssertionError(result.difference)
        return result.fired


@pytest.fixture(scope="session")
def verifier() -> Iterator[Verifier]:
    """Asserts that a Spark rewrite holds, or that an optimizer rule is sound."""
    fixture = Verifier()
    yield fixture
    for rule in (rule for rule, has_fired in fixture._has_fired.items() if not has_fired):
        warnings.warn(f"{rule} changed no plan in any call of assert_toggle, so it was not tested.", stacklevel=1)


def pytest_collection_modifyitems(items: Sequence[pytest.Item]) -> None:
    """Spark takes seconds to start, which Hypothesis's default deadline would report as a flaky test."""
    for item in items:
        if isinstance(item, pytest.Function) and "verifier" in item.fixturenames and hasattr(item.obj, "hypothesis"):
            from hypothesis import errors, settings

            with suppress(errors.InvalidArgument):  # It has settings of its own.
                settings(deadline=None)(item.function)
