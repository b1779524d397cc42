import pytest

from verifier.campaign.cases import near_misses
from verifier.campaign.cases.solved_rows import giving_rows, rows_through
from verifier.campaign.cases.upgrade_rows import upgrade_rows
from verifier.inputs.schema import read_schema
from verifier.inputs.script import Script
from verifier.ir.case import ANSI
from verifier.smt.prove.solver import Effort
from verifier.spark.executor import Executor
from verifier.spark.session import Setup

SCHEMA = """
CREATE TABLE users (id INT, country STRING, nick STRING, since DATE);
CREATE TABLE events (who INT, kind INT, raw STRING, stamp INT, day DATE, body BINARY, score DOUBLE);
"""
JOINED = """
WITH e AS (SELECT *, trim(raw) AS cleaned FROM events WHERE kind = 4711)
SELECT {} FROM users u JOIN e ON u.id = e.who AND u.since = e.day WHERE u.country = 'DE'
"""


@pytest.mark.parametrize(
    ("format", "exact", "near"),
    [
        ("MM/dd/yyyy", "03/07/2024", {"3/7/2024", "03/07/24", "03/07/2024 04:05:06", "02/29/2023", "10/10/1582"}),
        ("d MMM yy 'at' h:mm a", "7 Mar 24 at 4:05 AM", {"7 March 24 at 4:05 AM", "7 Mar 24 at 13:05 AM"}),
        ("yyyy-MM-dd'T'HH:mm:ss.SSSXXX", "2024-03-07T04:05:06.123+01:00", {"2024-03-07T04:05:06.1+01:00"}),
        ("S$9,999.00", "$1,111.11", {"-$1,111.11", "$1111.11", "$11,111.11"}),
    ],
)
def test_near_misses_follow_the_format(format, exact, near):
    first, *others = near_misses.of_format(format)
    assert (first, near - set(others)) == (exact, set())


def test_a_word_is_no_format():
    assert near_misses.of_format("Europe/Berlin") == []


@pytest.mark.parametrize(
    ("expression", "table", "position", "value"),
    [
        ("to_date(cleaned, 'dd.MM.yyyy')", "events", 2, "7.3.2024"),
        ("unix_timestamp(CAST(stamp AS STRING), 'yyyyMMdd')", "events", 3, 20230229),
        ("CAST(cleaned AS TIMESTAMP)", "events", 2, "2024-3-7 4:5:6"),
        ("try_to_number(cleaned, '999.99')", "events", 2, "1111.11"),
        ("from_json(raw, 'd DATE', map('dateFormat', 'dd/MM/yyyy'))", "events", 2, '{"d": "7/3/2024"}'),
        ("transform(array(raw), x -> to_date(x, 'dd/MM/yy'))", "events", 2, "7/3/24"),
        ("try_to_binary(nick, 'utf-8')", "users", 2, "😀"),
        ("hex(body)", "events", 5, b"\xe2\x82"),
        ("year(day)", "users", 3, -141_432),
        ("score", "events", 6, -0.0),
    ],
)
def test_the_values_get_through_joins_and_filters(spark, expression, table, position, value):
    [query] = Script(spark, Setup(), read_schema(spark, Setup(), SCHEMA)).read(JOINED.format(expression))
    with Executor(spark, query.case.with_settings(((ANSI, "false"),)), [], Setup()) as executor:
        found = upgrade_rows([executor], rows_through(executor, Effort(seconds=20), seed=0, count=1))
        holding = [rows for rows in found if any(repr(row[position]) == repr(value) for row in rows[table])]
        assert giving_rows(executor, holding)
