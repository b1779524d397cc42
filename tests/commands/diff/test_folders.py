"""`diff` on folders of SQL files."""

import json
from pathlib import Path
from xml.etree import ElementTree

import pytest

from verifier.commands.model_result import Reach
from verifier.errors import VerifierError
from verifier.report.files import report_files

SHOP = {
    "ddl/raw": "CREATE TABLE raw.pay (id INT NOT NULL, who INT, amount INT, fee INT);",
    "stg": "SELECT id, who, amount, coalesce(fee, 0) AS fee FROM raw.pay WHERE amount > 0",
    "fees": "WITH s AS (SELECT * FROM stg) SELECT who, max(fee) AS fee, count(*) AS n FROM s GROUP BY who",
    "amounts": "CREATE VIEW amounts AS WITH s AS (SELECT * FROM stg) SELECT id, amount FROM s",
    "busy": "SELECT who FROM fees WHERE n > 1",
    "costly": "CREATE TABLE costly AS SELECT who FROM fees WHERE fee > 10",
}
SLIP = {"stg": SHOP["stg"].replace("coalesce(fee, 0) AS fee", "fee")}


def edited(name, old, new):
    assert old in SHOP[name]
    return {name: SHOP[name].replace(old, new)}


def test_a_slip_names_its_column_and_just_the_models_that_read_it(compare):
    found = compare(SHOP, SLIP)
    assert found.statuses == {"stg": "changed", "fees": "affected", "costly": "affected"}
    stg = found.models["stg"]
    assert (stg.differing, stg.same, stg.verdict) == (("fee",), ("id", "who", "amount"), "proved")
    assert stg.affects == {"fees": Reach(columns=("fee",)), "costly": Reach(rows=True)}
    assert {*stg.spares} == {"amounts", "busy"}
    [row] = stg.witnesses[0].counterexample.tables["pay"]
    assert row["fee"] == "NULL" and int(row["amount"]) > 0

    files = report_files(found.report)
    assert json.loads(files["report.json"])["outcome"] == "failed"
    assert "--allow stg.fee" in files["pull-request.md"] and "stg: changed" in files["report.html"]
    assert [case.get("name") for case in ElementTree.fromstring(files["junit.xml"]).iter("testcase") if len(case)] == [
        "stg"
    ]
    assert "coalesce(fee, 0)" in files["models/1-stg-1.sql"]


def test_allow_accepts_one_column_and_no_other(compare):
    assert compare(SHOP, SLIP, allow=["stg.fee"]).outcome == "passed"
    two = {"stg": SLIP["stg"].replace("who,", "who % 7 AS who,")}
    found = compare(SHOP, two, allow=["stg.fee", "busy"])
    assert (found.outcome, {*found.models["stg"].differing}) == ("failed", {"fee", "who"})
    assert found.report.warnings == ["--allow busy accepts nothing that differs."]
    with pytest.raises(VerifierError, match=r"no such model\. Did you mean costly"):
        compare(SHOP, SLIP, allow=["costy.who"])


def test_other_rows_affect_every_reader(compare):
    found = compare(SHOP, edited("stg", "> 0", ">= 0"), allow=["stg.amount"])
    assert found.outcome == "failed" and found.models["stg"].rows_differ and not found.models["stg"].same
    assert {*found.models["stg"].affects} == {"fees", "amounts", "busy", "costly"}


def test_an_edit_may_rely_on_the_models_before_it(compare):
    edits = edited("amounts", "amount FROM s", "amount FROM s WHERE amount > 0") | edited("busy", " ", "\n -- note\n ")
    found = compare(SHOP, edits)
    assert (found.outcome, found.statuses) == ("passed", {"amounts": "equivalent"})


def test_logic_may_move_between_models(compare):
    found = compare(SHOP, SLIP | edited("fees", "max(fee)", "max(coalesce(fee, 0))"))
    assert found.statuses == {"stg": "changed", "fees": "equivalent"}
    assert not found.models["stg"].affects


def test_a_reader_of_a_lost_column_fails_even_if_that_is_allowed(compare):
    found = compare(SHOP, edited("stg", "AS fee", "AS charge"), allow=["stg"])
    assert (found.models["stg"].removed, found.models["stg"].added) == (("fee",), ("charge",))
    assert found.outcome == "failed" and "no longer analyzes" in found.models["fees"].reason
    assert found.models["amounts"].status == "unchanged"


@pytest.mark.slow
def test_columns_that_are_each_the_same_may_be_paired_wrongly(compare):
    files = {"m": "SELECT 1 AS a, 1 AS b UNION ALL SELECT 2, 2"}
    model = compare(files, {"m": "SELECT 1 AS a, 2 AS b UNION ALL SELECT 2, 1"}).models["m"]
    assert (model.same, model.differing) == (("a",), ("b",))


@pytest.mark.slow
def test_an_accepted_difference_is_followed_into_its_readers(compare):
    files = {"a": "SELECT x, y FROM t", "text": "SELECT concat(x, '') AS s FROM a", "other": "SELECT y FROM a"}
    wider = {"a": "SELECT CAST(x AS DECIMAL(12,4)) AS x, y FROM t"}
    found = compare(files, wider, schema="x DECIMAL(10,2), y INT", ignore_types=True)
    assert found.statuses == {"text": "changed", "a": "equivalent"}


@pytest.mark.thorough
@pytest.mark.parametrize(
    ("edit", "option", "reader", "status"),
    [
        ("SELECT y, x FROM t", {"by_name": True}, "SELECT * FROM a EXCEPT SELECT x, y FROM t", "changed"),
        ("SELECT y, x FROM t", {"by_name": True}, "SELECT x FROM a", "equivalent"),
        ("SELECT x, y, z FROM t", {"allow_new_columns": True}, "SELECT x FROM (SELECT DISTINCT * FROM a)", "changed"),
        (
            "SELECT x, y, z FROM t",
            {"allow_new_columns": True},
            "SELECT x FROM t WHERE 1 IN (SELECT z FROM a)",
            "changed",
        ),
        ("SELECT x, y, z FROM t", {"allow_new_columns": True}, "SELECT * FROM a", "unchanged"),
        ("SELECT x, 0 y FROM t", {"ignore_columns": ("y",)}, "SELECT x FROM a WHERE y > 0", "changed"),
        ("SELECT x, 0 y FROM t", {"ignore_columns": ("y",)}, "SELECT * FROM a", "unchanged"),
    ],
)
def test_an_option_accepts_no_more_than_it_says(compare, edit, option, reader, status):
    found = compare({"a": "SELECT x, y FROM t", "b": reader}, {"a": edit}, schema="x INT, y INT, z INT", **option)
    assert (found.models["a"].status, found.models["b"].status) == ("equivalent", status)


@pytest.mark.thorough
@pytest.mark.parametrize(
    ("reader", "reach"),
    [
        ("SELECT x, sum(y) OVER (PARTITION BY x) s FROM a", Reach(columns=("s",))),
        ("SELECT x, (SELECT max(y) FROM a) m FROM t", Reach(columns=("m",))),
        ("SELECT x FROM t WHERE x IN (SELECT y FROM a)", Reach(rows=True)),
        ("SELECT x FROM t WHERE EXISTS (SELECT y FROM a WHERE a.x = t.x)", None),
        ("SELECT x FROM t WHERE EXISTS (SELECT 1 FROM a WHERE a.y = t.x)", Reach(rows=True)),
        ("SELECT x, x z FROM a UNION ALL SELECT * FROM a", Reach(columns=("z",))),
        ("SELECT x FROM (SELECT * FROM a UNION SELECT * FROM a)", Reach(rows=True)),
        ("SELECT x FROM a ORDER BY y LIMIT 1", Reach(rows=True)),
        ("SELECT x, count(*) n FROM a GROUP BY ROLLUP (x)", None),
        ("SELECT x, max(y) m FROM a GROUP BY ROLLUP (x)", Reach(columns=("m",))),
        ("SELECT x, e FROM a LATERAL VIEW explode(array(x)) AS e", None),
        ("SELECT x FROM a LATERAL VIEW explode(sequence(1, y)) AS e", Reach(rows=True)),
        ("SELECT transform(array(1), v -> v + y) r, x FROM a", Reach(columns=("r",))),
        ("SELECT t.x FROM t NATURAL JOIN a", Reach(rows=True)),
        ("SELECT x, l FROM a, LATERAL (SELECT y AS l)", Reach(rows=True)),
    ],
)
def test_what_a_column_reaches(compare, reader, reach):
    found = compare({"a": "SELECT x, y FROM t", "b": reader}, {"a": "SELECT x, 0 y FROM t"}, schema="x INT, y INT")
    assert found.models["a"].affects.get("b") == reach


@pytest.mark.slow
def test_added_removed_and_unreadable_models(compare):
    found = compare(SHOP, {"busy": None, "fresh": "SELECT 1 AS one", "costly": "SELECT {{ this }}"})
    assert found.outcome == "failed"
    assert found.statuses == {"busy": "removed", "fresh": "added", "costly": "unknown"}
    assert "dbt compile" in found.report.errors[0]


@pytest.mark.thorough
def test_a_model_that_reads_a_removed_one_is_not_unchanged(compare):
    found = compare(SHOP, {"fees": None}, allow=["fees"])
    assert found.outcome == "inconclusive" and "fees, which is removed" in found.models["busy"].reason


@pytest.mark.thorough
def test_ddl_and_settings_are_part_of_the_project(compare):
    found = compare(SHOP, edited("ddl/raw", "amount INT", "amount BIGINT"), ignore_types=True)
    assert found.models["raw.pay"].status == "changed" and found.models["amounts"].status == "affected"
    found = compare(SHOP | {"setup": "SET TIME ZONE 'UTC'"}, {"setup": "SET TIME ZONE 'Asia/Tokyo'"})
    assert found.outcome == "inconclusive" and found.models["busy"].status == "affected"


@pytest.mark.thorough
def test_a_new_column_of_a_source_is_followed_too(compare):
    files = {"ddl": "CREATE TABLE t (x INT)", "all": "SELECT * FROM t", "n": "SELECT x FROM (SELECT DISTINCT * FROM t)"}
    found = compare(files, {"ddl": "CREATE TABLE t (x INT, y INT)"}, allow_new_columns=True)
    assert found.statuses == {"t": "equivalent", "n": "unknown"}


@pytest.mark.thorough
def test_a_job_that_appends_is_compared_by_the_table_that_it_leaves(compare):
    files = {
        "ddl": "CREATE TABLE t (x INT, y INT); CREATE TABLE log (x INT, y INT);",
        "job": "CREATE TEMP VIEW v AS SELECT * FROM t WHERE x > 0; INSERT INTO log SELECT x, y FROM v",
        "report": "SELECT max(x) m FROM log",
    }
    assert compare(files, {"job": "INSERT INTO log SELECT * FROM t WHERE x >= 1"}).statuses == {"log": "equivalent"}
    found = compare(files, {"job": "INSERT INTO log SELECT x, 0 FROM t WHERE x >= 1"})
    assert (found.models["log"].differing, found.models["log"].spares) == (("y",), ("report",))


@pytest.mark.thorough
def test_a_column_that_cannot_be_decided_spares_the_others(compare):
    files = {"a": "SELECT x, md5(s) h FROM t", "b": "SELECT x FROM a", "c": "SELECT h FROM a"}
    found = compare(files, {"a": "SELECT x, lower(md5(s)) h FROM t"}, schema="x INT, s STRING")
    model = found.models["a"]
    assert (found.outcome, model.same, model.undecided, model.spares) == ("inconclusive", ("x",), ("h",), ("b",))


@pytest.mark.parametrize(
    ("files", "message"),
    [({"a": "SELECT * FROM b", "b": "SELECT * FROM a"}, "in a circle: "), ({"notes.txt": ""}, "holds no .sql file")],
)
def test_bad_folders_are_refused(compare, files, message):
    with pytest.raises(VerifierError, match=message):
        compare(files, {})


EDGES = [json.loads(line) for line in (Path(__file__).parents[2] / "cases" / "projects.jsonl").read_text().splitlines()]


@pytest.mark.thorough
@pytest.mark.parametrize("case", EDGES, ids=[case["id"] for case in EDGES])
def test_a_project_gets_just_what_it_earns(compare, case):
    """The expected statuses are model-labelled."""
    ddl = {"ddl": "CREATE TABLE raw.pay (id INT NOT NULL, who INT, amount DECIMAL(10,2), fee INT, ts TIMESTAMP)"}
    found = compare(ddl | case["files"], case["edits"], **case.get("options", {}))
    assert (found.outcome, found.statuses) == (case["outcome"], case["statuses"]), found.report.errors
