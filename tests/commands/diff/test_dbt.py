"""`diff` on manifests that have just the fields that it reads. tests/test_jobs.py has those that dbt writes."""

import json

import pytest

from verifier.errors import VerifierError

COLUMNS = {"id": "int", "status": "string", "day": "date"}
WHERE_OPEN = "select id from raw.orders where "


def model(name, sql, *parents, schema="prod", raw=None, kind="model", **config):
    return {
        f"{kind}.shop.{name}": {
            "resource_type": kind,
            "name": name,
            "original_file_path": f"models/{name}.sql",
            "relation_name": None if config.get("materialized") == "ephemeral" else f"`{schema}`.`{name}`",
            "raw_code": raw or sql,
            "compiled_code": sql,
            "config": {"materialized": "table", **config},
            "depends_on": {"nodes": [f"model.shop.{parent}" for parent in parents] or ["source.shop.raw.orders"]},
        }
    }


def source_test(name, column, macro=None, config=None, **arguments):
    subject = "{{ get_where_subquery(source('raw', 'orders')) }}"
    return {
        f"test.shop.{name}_{column}": {
            "resource_type": "test",
            "name": name,
            "config": config or {},
            "test_metadata": {"name": name, "kwargs": {"model": subject, "column_name": column, **arguments}},
            "depends_on": {"macros": [macro or f"macro.dbt.test_{name}"], "nodes": ["source.shop.raw.orders"]},
        }
    }


def target(nodes, columns=COLUMNS):
    source = {
        "resource_type": "source",
        "source_name": "raw",
        "name": "orders",
        "relation_name": "raw.orders",
        "columns": {name: {"data_type": type} for name, type in columns.items()},
    }
    content = {"metadata": {"adapter_type": "spark"}, "nodes": nodes, "sources": {"source.shop.raw.orders": source}}
    return {"manifest.json": json.dumps(content)}


def test_a_schema_of_its_own_changes_no_model(compare):
    def project(schema):
        reader = model("b", f"select {schema}.a.id, 'prod.a' s from {schema}.a", "a", schema=schema)
        return target(model("a", "select id from raw.orders", schema=schema) | reader)

    found = compare(project("prod"), project("pr_7"))
    assert (found.outcome, found.statuses, len(found.models)) == ("passed", {}, 2)


@pytest.mark.parametrize(
    ("test", "status"),
    [
        (source_test("not_null", "id"), "equivalent"),
        (source_test("not_null", "id", config={"severity": "warn"}), "unknown"),
        pytest.param(source_test("not_null", "id", config={"error_if": ">10"}), "unknown", marks=pytest.mark.thorough),
        (source_test("not_null", "id", config={"where": "day > '2024-01-01'"}), "changed"),
        (source_test("not_null", "id", macro="macro.shop.test_not_null"), "changed"),
    ],
)
def test_only_a_test_that_every_row_must_pass_is_assumed(compare, test, status):
    old, new = (target(model("a", WHERE_OPEN + condition) | test) for condition in ("id is not null", "true"))
    found = compare(old, new).models["a"]
    assert found.status == status
    assert ("raw.orders.id is never NULL (dbt test)" in found.assumptions) == (status == "equivalent")


@pytest.mark.slow
def test_accepted_values_and_unique(compare):
    tests = source_test("accepted_values", "status", values=["open", "shut"]) | source_test("unique", "id")
    old = target(model("a", "select distinct id from raw.orders where status = 'open' and id > 0") | tests)
    new = model("a", WHERE_OPEN + "status <> 'shut' and id > 0")
    assert compare(old, target(new | tests)).outcome == "passed"
    assert compare(old, target(new)).outcome == "failed"


def test_types_come_from_the_catalog_or_the_schema(compare):
    old, new = (target(model("a", WHERE_OPEN + test), {"id": None}) for test in ("id > 1", "id >= 2"))
    found = compare(old, new)
    assert found.outcome == "error" and "dbt docs generate" in found.report.errors[0]
    assert compare(old, new, schema="CREATE TABLE orders (id INT)").outcome == "passed"
    entry = {"columns": {"id": {"name": "id", "type": "double", "index": 0}}}
    catalog = {"catalog.json": json.dumps({"sources": {"source.shop.raw.orders": entry}})}
    assert compare(old | catalog, new).outcome == "failed"


def test_what_is_not_compiled_is_not_passed(compare):
    def incremental(test=">", sql="select * from raw.orders", **config):
        raw = (
            "select * from x {% if is_incremental() %} where day "
            + test
            + " (select max(day) from {{ this }}) {% endif %}"
        )
        return target(model("a", sql, raw=raw, materialized="incremental", **config))

    for edit, reason in (
        (incremental(">="), "a branch of is_incremental() that was not compiled has changed"),
        (incremental(unique_key="id"), "its setting unique_key has changed"),
        (incremental(sql="select * from raw.orders where day > (select max(day) from prod.a)"), "--full-refresh"),
    ):
        found = compare(incremental(), edit)
        assert found.outcome == "inconclusive" and reason in found.models["a"].reason
    assert compare(incremental(), incremental(tags=["daily"])).outcome == "passed"


def test_a_filter_may_not_move_into_the_incremental_branch(compare):
    sql, test = (
        "select * from raw.orders where id > 0 and day > (select max(day) from prod.a)",
        "{% if is_incremental() %}",
    )

    def incremental(raw):
        return target(model("a", sql, raw=raw + " and day > x {% endif %}", materialized="incremental"))

    old = incremental(f"select * from o where id > 0 {test}")
    assert compare(old, incremental(f"select * from o {test} where id > 0")).outcome == "inconclusive"
    assert compare(old, incremental(f"select * from o where id > 0 {test} -- since then\n")).outcome == "passed"


@pytest.mark.thorough
def test_what_is_read_outside_the_compiled_sql_is_not_spared(compare):
    def project(day):
        raw = "select id from a {% if is_incremental() %} where day > current_date() {% endif %}"
        hook = {"post-hook": [{"sql": "delete from {{ this }} where id in (select id from a where day is null)"}]}
        return target(
            model("a", f"select id, {day} day from raw.orders")
            | model("late", "select id from prod.a", "a", raw=raw, materialized="incremental")
            | model("hooked", "select id from prod.a", "a", **hook)
        )

    assert {*compare(project("day"), project("day + 1")).models["a"].affects} == {"late", "hooked"}


@pytest.mark.thorough
def test_the_key_of_a_merge_cannot_be_ignored(compare):
    old, new = (
        target(model("a", f"select id, {day} day from raw.orders", materialized="incremental", unique_key="day"))
        for day in ("day", "trunc(day, 'MM')")
    )
    assert "may decide which rows it keeps" in compare(old, new, ignore_columns=("day",)).models["a"].reason


@pytest.mark.slow
def test_a_column_that_decides_what_a_table_keeps_reaches_all_of_it(compare):
    def project(status):
        return target(
            model("a", f"select id, {status} status, day from raw.orders")
            | model("merged", "select * from prod.a", "a", materialized="incremental", unique_key="status")
            | model("appended", "select * from prod.a", "a", materialized="incremental")
            | model("history", "select * from prod.a", "a", kind="snapshot", materialized="snapshot")
            | model("days", "select day from prod.a", "a", kind="snapshot", materialized="snapshot")
        )

    changed = compare(project("status"), project("upper(status)")).models["a"]
    assert {name: reach.rows for name, reach in changed.affects.items()} == {
        "merged": True,
        "appended": False,
        "history": True,
    }
    assert changed.spares == ("days",)


@pytest.mark.thorough
def test_the_readers_of_an_ephemeral_model_are_compared_with_it(compare):
    def project(status):
        sql = f"select id, {status} status from raw.orders"
        readers = (model(c, f"with e as ({sql}) select {c} from e", "e") for c in ("id", "status"))
        return target(model("e", sql, materialized="ephemeral") | next(readers) | next(readers))

    found = compare(project("status"), project("upper(status)"))
    assert found.statuses == {"e": "changed", "status": "changed", "id": "equivalent"}


@pytest.mark.parametrize(
    ("manifest", "message"),
    [
        ("{", "is not JSON"),
        ("{}", "not a manifest"),
        (target(model("a", None))["manifest.json"], "no compiled SQL for a"),
        (target({"model.shop.a": {}})["manifest.json"], "not as dbt"),
        (target({})["manifest.json"].replace("spark", "snowflake"), "compiled for snowflake"),
    ],
)
def test_bad_manifests_are_refused(compare, manifest, message):
    with pytest.raises(VerifierError, match=message):
        compare(target({}), {"manifest.json": manifest})
