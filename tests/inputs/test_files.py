import codecs
import json

import pytest

from verifier.errors import VerifierError
from verifier.inputs.catalog import Bound, Catalog
from verifier.inputs.pairs import Pair, read_pairs
from verifier.inputs.parsing.text import read_text, statements
from verifier.inputs.schema import read_schema
from verifier.inputs.script import Script
from verifier.ir.case import Reference
from verifier.spark.session import Setup

CLEAN = (
    "CREATE TABLE t (a INT NOT NULL, s STRING) USING parquet;\nINSERT INTO t VALUES (1, 'é;--');\nSELECT s FROM t;\n"
)
SAVED = {
    "bom": codecs.BOM_UTF8 + CLEAN.encode(),
    "crlf": CLEAN.replace("\n", "\r\n").encode(),
    "utf-16": CLEAN.encode("utf-16"),
    "utf-16 with no mark": CLEAN.encode("utf-16-be"),
    "comments": f"-- it's; a file\n/* one /* two; */ ' */\n{CLEAN}-- the end".encode(),
    "no last semicolon": CLEAN.rstrip(";\n").encode(),
    "blank lines": CLEAN.replace(";\n", ";;\n\n\n").encode(),
    "letter case": CLEAN.replace("CREATE TABLE t", "create table T")
    .replace("INSERT INTO", "Insert Into")
    .replace("NOT NULL", "not  null")
    .encode(),
    "backticks": CLEAN.replace("TABLE t (a", "TABLE `t` (`a`").replace("INTO t", "INTO `T`").encode(),
}


def queries(spark, text):
    return [(item.case, item.database) for item in Script(spark, Setup(), Catalog()).read(text)]


@pytest.mark.parametrize("how", SAVED)
def test_a_file_as_people_save_it_reads_as_the_clean_one(spark, tmp_path, how):
    (tmp_path / "saved.sql").write_bytes(SAVED[how])
    [(case, database)] = queries(spark, read_text(tmp_path / "saved.sql"))
    assert database == {"t": ((1, "é;--"),)}
    assert [(case, database)] == queries(spark, CLEAN)


def test_another_encoding_is_refused_with_its_line(tmp_path):
    (tmp_path / "latin.sql").write_bytes(CLEAN.encode("latin-1"))
    with pytest.raises(VerifierError, match="line 2: this is not UTF-8"):
        read_text(tmp_path / "latin.sql")


def test_statements_know_their_lines():
    found = statements("\n-- one\nSELECT r'\\' , ';';\n\n  SELECT /*+ hint */ `a;b`")
    assert [(s.line, s.sql) for s in found] == [(3, "SELECT r'\\' , ';'"), (5, "SELECT /*+ hint */ `a;b`")]


@pytest.mark.parametrize(
    "ddl",
    [
        """CREATE TABLE `dept` (`id` int(11) unsigned NOT NULL AUTO_INCREMENT, PRIMARY KEY (`id`)) ENGINE=InnoDB;
        CREATE TABLE `emp` (`dept` bigint DEFAULT NULL, `name` mediumtext NOT NULL, UNIQUE KEY `n` (`name`),
          CONSTRAINT `fk` FOREIGN KEY (`dept`) REFERENCES `dept` (`id`)) ENGINE=InnoDB DEFAULT CHARSET=utf8""",
        """CREATE TABLE public."dept" (id bigserial); ALTER TABLE ONLY public.dept ADD CONSTRAINT pk PRIMARY KEY (id);
        CREATE TABLE public.emp (dept bigint REFERENCES dept, name character varying(20) NOT NULL UNIQUE)""",
    ],
)
def test_keys_are_read_from_other_databases_ddl(spark, ddl):
    catalog = read_schema(spark, Setup(), ddl)
    dept, emp = catalog.case(Bound("", tuple(catalog.inputs.values())[1:])).tables
    assert [(c.type.sql, c.nullable) for c in dept.columns + emp.columns] == [
        ("BIGINT", False),
        ("BIGINT", True),
        ("STRING", False),
    ]
    assert (dept.keys, emp.keys, emp.references) == ((("id",),), (("name",),), (Reference(("dept",), "dept", ("id",)),))


def test_a_bad_line_of_pairs_is_named_and_the_others_are_read(tmp_path):
    lines = [
        json.dumps({"id": 7, "before": "a", "after": "b", "ansi": False}),
        "",
        "{oops",
        '{"before": "a"}',
        '{"before": "a", "after": "a", "ansi": "on"}',
    ]
    (tmp_path / "pairs.jsonl").write_bytes("\r\n".join(lines).encode("utf-16"))
    good, *bad = read_pairs(tmp_path / "pairs.jsonl", Pair("", "", "", "a INT"))
    assert (good.id, good.ansi, good.schema) == ("7", False, "a INT")
    for error, message in zip(
        bad, ("line 3: this is not JSON", 'line 4: "after" is missing', 'line 5: "ansi" must be'), strict=True
    ):
        assert message in str(error)
