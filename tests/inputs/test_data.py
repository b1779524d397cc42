import gzip
import math
from datetime import date
from decimal import Decimal

import pytest

from verifier.errors import VerifierError
from verifier.inputs.data import add_data
from verifier.inputs.schema import read_schema
from verifier.ir.case import Case, Column, Table
from verifier.ir.types import BIGINT, DATE, DOUBLE, STRING
from verifier.spark.session import Setup

ORDERS = "CREATE TABLE sales.orders (id INT PRIMARY KEY, name STRING, day DATE, amount DECIMAL(10,2))"
PLAIN = 'id,name,day,amount\n1,Zoë,2024-01-02,1234.50\n2,"a, ""b""\nc",2024-03-25,\n'
OBJECTS = [
    '{"id": 1, "name": "Zoë", "day": "2024-01-02", "amount": 1234.5}',
    '{"day": "2024-03-25", "name": "a, \\"b\\"\\nc", "id": 2}',
]


def day(text):
    return (date.fromisoformat(text) - date(1970, 1, 1)).days


ROWS = ((1, "Zoë", day("2024-01-02"), Decimal("1234.50")), (2, 'a, "b"\nc', day("2024-03-25"), None))


@pytest.fixture
def read(spark, tmp_path):
    def read_files(content, schema=None, name="rows.csv", table="t"):
        for file, text in content.items() if isinstance(content, dict) else [("", content)]:
            (path := tmp_path / name / file).parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(text if isinstance(text, bytes) else text.encode())
        catalog = read_schema(spark, Setup(), schema)
        add_data(spark, catalog, [f"{table}={tmp_path / name}"])
        [own] = catalog.inputs.values()
        assert catalog.private == {own.scratch}
        return own.definition, catalog.rows[own.scratch]

    return read_files


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", PLAIN),
        ("a.csv", PLAIN.replace("\n", "\r\n").encode("utf-8-sig")),
        (
            "a.txt",
            'ID\tName\tDay\tAmount\n1\tZoë\t1/2/2024\t1,234.5\n2\t"a, ""b""\nc"\t3/25/2024\tNULL'.encode("utf-16"),
        ),
        ("a.csv", 'Orders;;;\n\namount;day;name;id\n1.234,50;02.01.2024;Zoë;1\n;;;\n;25.03.2024;"a, ""b""\nc";2\n'),
        ("a.csv", PLAIN.replace('""', '\\"')),
        ("a.csv.gz", gzip.compress(PLAIN.encode(), mtime=0)),
        ("a.jsonl", "\n\n".join(OBJECTS)),
        ("a.json", ("[\n" + ",\n".join(OBJECTS).replace(', "', ',\n  "') + "\n]").encode("utf-16")),
        ("parts", {"_SUCCESS": "", ".part-0.crc": b"\xff", "part-0.json": OBJECTS[0], "part-1": OBJECTS[1]}),
        (
            "parts",
            {
                "day=2024-01-02/part-0.csv": "id,name,amount\n1,Zoë,1234.5",
                "day=2024-01-02/part-1.csv": "",
                "day=2024-03-25/part-0.csv": 'id,name,amount\n2,"a, ""b""\nc",',
            },
        ),
    ],
)
def test_a_declared_table_keeps_its_definition_however_the_file_is_saved(read, name, content):
    table, rows = read(content, ORDERS, name, "orders")
    assert (table.name, table.sure_keys, rows) == (("sales", "orders"), {("id",)}, ROWS)


@pytest.mark.parametrize(
    ("cells", "type", "values"),
    [
        ("1;-2;NA", "BIGINT", [1, -2, None]),
        ("1,5;2", "DOUBLE", [1.5, 2.0]),
        ("1.234;2.5", "DOUBLE", [1.234, 2.5]),
        ("1.234;2.000", "STRING", ["1.234", "2.000"]),
        ("007;12", "STRING", ["007", "12"]),
        ("+4912345", "STRING", ["+4912345"]),
        ("01/02/2024", "STRING", ["01/02/2024"]),
        ("12345678901234567890", "DECIMAL(38,0)", [Decimal(12345678901234567890)]),
        ("TRUE;false", "BOOLEAN", [True, False]),
        ("1970-01-03", "DATE", [2]),
        ("1970-01-01 01:00:01+01:00", "TIMESTAMP", [1_000_000]),
        ("NA;x", "STRING", ["NA", "x"]),
    ],
)
def test_a_type_is_inferred_only_where_it_is_sure(read, cells, type, values):
    table, rows = read("Export of today\nkey;x\n" + "".join(f"k;{cell}\n" for cell in cells.split(";")))
    assert (table.column("x").type.sql, [row[1] for row in rows]) == (type, values)


def test_one_column_is_not_cut_at_a_sign_in_a_value(read):
    assert read("name\na;b\nc\n")[1] == (("a;b",), ("c",))


@pytest.mark.parametrize(
    "text",
    [
        "Sales, March\n\nid,name\n1,a\n",
        "Sales, March\nExported,2024-04-01\n,\nid,name\n1,a\n",
        "Sales,\nid,name\n\n1,a\n",
        'id, name\n1, "a"\n',
    ],
)
def test_the_header_is_told_from_titles(read, text):
    table, rows = read(text)
    assert ([column.name for column in table.columns], rows) == (["id", "name"], ((1, "a"),))


def test_a_line_that_may_be_a_title_or_a_header_stops_the_run(read):
    with pytest.raises(VerifierError, match="line 1: 'name' may be a title or the name of the only column"):
        read("name\nSmith, J\nJones, K\n")


def test_nested_json(read):
    text = '{"tags": ["a"], "at": {"x": 1}, "any": 1.50}\n{"tags": [], "at": {"y": -0.0}, "any": {"k": [true]}}'
    table, rows = read(text, name="a.json")
    assert [column.type.sql for column in table.columns] == ["ARRAY<STRING>", "STRUCT<x: BIGINT, y: DOUBLE>", "STRING"]
    assert rows == ((("a",), (1, None), "1.50"), ((), (None, 0.0), '{"k":[true]}'))
    assert math.copysign(1, rows[1][1][1]) == -1
    assert read('m,c\n"{""1"": [2]}",ab', "m MAP<INT, ARRAY<INT>>, c CHAR(3)")[1] == ((((1, (2,)),), "ab "),)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("id,day\n1,2024-01-01\n2,01/02/2024", "line 3, column day: '01/02/2024' may be 2024-02-01 or 2024-01-02"),
        ("id,day\n1,13/02/2024\n2,02/13/2024", "line 3, column day: '02/13/2024' is not in the notation"),
        ("id;amount\n1;1.230", "line 2, column amount: '1.230' may be a fraction or thousands. Write 1.2300 or 1230"),
        ('id,amount\n1,"1,230"', "'1,230' may be a fraction or thousands"),
        ("id,amount\n1,1.239", r"'1.239' is not a value of DECIMAL\(10,2\)"),
        ("id\n1.5", "'1.5' is not a value of INT"),
        ("id\n3000000000", "is not a value of INT"),
        ("id,name\n,a", "line 2: id has no value, and is NOT NULL"),
        ("id\n1\n\n1", r"line 4 has the same key \(id\) as .*line 2"),
        ("id,nmae\n1,a", "the file has no name, day, amount, and the table has no nmae"),
        ("1,a,2024-01-01,2", "no header that names the table's columns"),
        ("id,name\n1,a,b", "line 2 has 3 cells, and the header on line 1 has 2"),
        ('id,name\n1,"a\n2,b', "line 2: a quoted value is not closed"),
        ("id,name\n1,Zoë".encode("cp1252") + b"\n", "line 2: this is not UTF-8"),
        ('{"id": 1}\n{"id": 2,}', "line 2: this is not JSON"),
        ('[{"id": 1},\n7]', "line 2: 7 is not a row"),
        ('[{"id": 1},', "the array is never closed"),
        ('{"id": 1, "id": 2}', "the key 'id' twice"),
    ],
)
def test_a_bad_or_ambiguous_file_names_the_place_and_the_value(read, content, message):
    with pytest.raises(VerifierError, match=message):
        read(content, ORDERS, "rows", "orders")


def test_a_first_row_of_values_is_no_header(read):
    with pytest.raises(VerifierError, match="line 1 should name the columns, and '1' looks like a value"):
        read("1,a\n2,b")


def test_a_late_value_decides_the_type_and_200_rows_are_kept(read):
    table, rows = read("x\n" + "1\n" * 500 + "a\n")
    assert (table.columns[0].type, rows) == (STRING, (("1",),) * 200)


@pytest.mark.thorough
def test_parquet_is_converted_to_the_declared_types(read, spark):
    columns = Column("amount", DOUBLE), Column("day", DATE), Column("name", STRING), Column("id", BIGINT)
    rows = tuple((amount and float(amount), day, name, id) for id, name, day, amount in ROWS)
    spark.query(Case("SELECT 1", (Table("typed", columns),)), {"typed": rows}, Setup())
    [stored] = spark.start().scratch.glob("warehouse/*/typed/*.parquet")
    assert read(stored.read_bytes(), ORDERS, "rows", "orders")[1] == ROWS
