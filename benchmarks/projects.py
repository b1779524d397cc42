"""Does `diff` cost what the changed models cost, however many others there are?"""

from __future__ import annotations

import json
import tempfile
from collections import Counter
from collections.abc import Callable, Mapping
from pathlib import Path

from benchmarks.launch import command

_SOURCES, _MARTS = 50, 9
_COLUMNS = {"id": "INT", "kind": "STRING", "amount": "INT", "fee": "INT"}
_EDITS = {
    "stg_0": ("coalesce(fee, 0)", "fee"),
    "stg_1": ("amount > 0", "NOT amount <= 0"),
    "mart_2_0": ("count(*)", "count(1)"),
    "mart_3_1": ("LEFT JOIN", "LEFT OUTER JOIN"),
    "mart_4_2": ("amount > 2", "amount >= 3"),
}

_Models = Mapping[str, tuple[str, list[str]]]
"""Each model's query, and the tables that it reads."""


def _models() -> _Models:
    """A staging model for each source, and nine marts on each of those."""
    models = {}
    for n in range(_SOURCES):
        own, other = f"stg_{n}", f"stg_{(n + 1) % _SOURCES}"
        staging = f"SELECT id, kind, amount, coalesce(fee, 0) AS fee FROM db.raw_{n} WHERE amount > 0"
        models[own] = staging, [f"raw_{n}"]
        for m in range(_MARTS):
            shapes = [
                (f"SELECT kind, count(*) AS n, max(fee) AS fee FROM db.{own} WHERE id > {m} GROUP BY kind", [own]),
                (f"SELECT a.id, b.kind FROM db.{own} a LEFT JOIN db.{other} b ON a.id = b.id + {m}", [own, other]),
                (f"SELECT id, fee FROM db.{own} WHERE amount > {m}", [own]),
            ]
            models[f"mart_{n}_{m}"] = shapes[m % len(shapes)]
    return models


def _as_files(folder: Path, models: _Models) -> None:
    columns = ", ".join(f"{name} {type}" for name, type in _COLUMNS.items())
    for name, (sql, reads) in models.items():
        (folder / f"{name}.sql").write_text(f"CREATE TABLE db.{name} AS {sql}")
        for source in (table for table in reads if table not in models):
            (folder / f"{source}.sql").write_text(f"CREATE TABLE db.{source} ({columns})")


def _as_manifest(folder: Path, models: _Models) -> None:
    def id_of(name: str) -> str:
        return f"model.p.{name}" if name in models else f"source.p.raw.{name}"

    def node(name: str, **fields: object) -> dict[str, object]:
        return {"resource_type": id_of(name).split(".")[0], "name": name, "relation_name": f"db.{name}", **fields}

    nodes = {
        id_of(name): node(name, original_file_path=name, compiled_code=sql, depends_on={"nodes": [*map(id_of, reads)]})
        for name, (sql, reads) in models.items()
    }
    columns = {name: {"data_type": type} for name, type in _COLUMNS.items()}
    sources = {id_of(t): node(t, columns=columns) for _, reads in models.values() for t in reads if t not in models}
    (folder / "manifest.json").write_text(json.dumps({"metadata": {}, "nodes": nodes, "sources": sources}))


def _timed(write: Callable[[Path, _Models], None], models: _Models) -> str:
    edited = {name: (sql.replace(*_EDITS.get(name, ("", ""))), reads) for name, (sql, reads) in models.items()}
    with tempfile.TemporaryDirectory() as base, tempfile.TemporaryDirectory() as new:
        write(Path(base), models)
        write(Path(new), edited)
        seconds, report = min((command("diff", base, new) for _ in range(2)), key=lambda run: run[0])
    return f"{len(models)} models: {seconds:.1f} s, {dict(Counter(str(m['status']) for m in report['models']))}"


def main() -> None:
    models = _models()
    needed = {*_EDITS, *(table for name in _EDITS for table in models[name][1] if table in models)}
    for kind, write in (("dbt", _as_manifest), ("files", _as_files)):
        for chosen in ({name: models[name] for name in sorted(needed)}, models):
            print(f"{kind}, best of 2, {_timed(write, chosen)}", flush=True)
