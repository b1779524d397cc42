"""Two manifests of one dbt project, as two projects whose models go by the same table names."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace

from verifier.errors import VerifierError
from verifier.inputs.catalog import Catalog
from verifier.inputs.parsing.names import Name, folded, unquoted
from verifier.inputs.parsing.text import tokens
from verifier.inputs.project.manifest import Manifest, Node
from verifier.inputs.project.model import Form, Model, Project, Table
from verifier.inputs.project.source_tests import source_tests
from verifier.ir.types import quoted

_FORMS = {"table": Form.TABLE, "materialized_view": Form.TABLE, "view": Form.VIEW, "ephemeral": Form.VIEW}
_HARMLESS = {
    *("enabled", "schema", "database", "catalog", "target_schema", "target_database", "quoting", "packages"),
    *("tags", "meta", "docs", "persist_docs", "description", "group", "access", "grants", "freshness", "contract"),
    *("on_configuration_change", "concurrent_batches", "full_refresh", "static_analysis"),
    *("clustered_by", "buckets", "liquid_clustered_by", "zorder", "databricks_compute", "databricks_tags"),
}
"""The settings of a model that have no bearing on what its table holds."""
_DEFAULTS = {"lookback": 1, "on_schema_change": "ignore", "delimiter": ",", "hard_deletes": "ignore"}
_HOOKS = ("pre-hook", "post-hook", "sql_header")
_SNAPSHOT_COLUMNS = (
    ("dbt_scd_id", "STRING"),
    *((name, "TIMESTAMP") for name in ("dbt_updated_at", "dbt_valid_from", "dbt_valid_to")),
)
_REMEDY = "Run `dbt docs generate` for catalog.json, declare each column's data_type, or give the table with --schema."
_OTHER_BRANCH = (
    "is_incremental() was true for one side and false for the other. "
    "Compile both with --full-refresh, or both for a target that has the table"
)


def projects(base: Manifest, new: Manifest, schema: Catalog) -> tuple[Project, Project]:
    """A pull request is often compiled for a schema of its own. Its names then stand for the base's tables too."""
    try:
        own = {new.table(id) for id in (*new.built, *new.of_type("source"))}
        moved = {base.table(id): new.table(id) for id in base.built.keys() & new.built.keys()}
        renamed = {old: now for old, now in moved.items() if old != now}
        deferred = {old: now for old, now in renamed.items() if old not in own}
        tables = _tables(base, renamed) | _tables(new, {}, _tables(base, renamed))
        known = {*tables}
        old, now = (dict(_models(side, names, known)) for side, names in ((base, renamed), (new, deferred)))
    except (KeyError, TypeError, AttributeError) as error:
        where = f"{base.path} or {new.path}"
        raise VerifierError(f"{where} is not as dbt 1.3 and later write it: {type(error).__name__} {error}.") from error
    for key in old.keys() & now.keys():
        if old[key].form is now[key].form is Form.KEPT and (key in old[key].reads) != (key in now[key].reads):
            now[key] = replace(now[key], obstacle=_OTHER_BRANCH)
    return Project(old, schema, tables, _REMEDY), Project(now, schema, tables, _REMEDY)


def _tables(manifest: Manifest, renamed: Mapping[Name, Name], earlier: Mapping[Name, Table] = {}) -> dict[Name, Table]:
    """Often only the base has a catalog. The tests that hold are those of the new side."""
    tests, found = source_tests(manifest), dict[Name, Table]()
    for id in (*manifest.built, *manifest.of_type("source")):
        key = renamed.get(manifest.table(id), manifest.table(id))
        known = found.get(key) or earlier.get(key, Table())
        measured, declared = manifest.measured_columns(id), manifest.declared_columns(id)
        found[key] = Table(measured or known.measured, declared or known.declared, tuple(tests.get(key, ())))
    return found


def _models(manifest: Manifest, renamed: Mapping[Name, Name], known: Collection[Name]) -> Iterator[tuple[Name, Model]]:
    def table(id: str) -> Name:
        return renamed.get(manifest.table(id), manifest.table(id))

    def parents(id: str) -> Iterator[Name]:
        """A reader of an ephemeral model holds its SQL, and so reads what that reads."""
        for parent in manifest.parents(id):
            yield table(parent)
            yield from parents(parent) if _materialized(manifest.nodes[parent]) == "ephemeral" else ()

    built = manifest.built
    short = Counter(id.split(".", 2)[2] for id in built)
    for id, node in built.items():
        name = id.split(".", 2)[2] if short[id.split(".", 2)[2]] == 1 else id.split(".", 1)[1]
        model = Model(name, table(id), node["original_file_path"], Form.OPAQUE, reads=frozenset(parents(id)))
        model = replace(model, uncompared=dict(_settings(node)))
        if node["resource_type"] == "seed" or node.get("language", "sql") != "sql":
            yield model.table, _without_sql(model, node)
        elif node.get("compiled_code") is None:
            raise VerifierError(f"{manifest.path} has no compiled SQL for {name}. Run `dbt compile` without --select.")
        else:
            sql, named = _requalified(node["compiled_code"], renamed, known)
            yield model.table, _with_sql(replace(model, sql=sql, reads=model.reads | named), node, manifest)


def _materialized(node: Node) -> str:
    return str((node.get("config") or {}).get("materialized") or "view")


def _settings(node: Node) -> Iterator[tuple[str, object]]:
    for key, value in (node.get("config") or {}).items():
        is_set = any(value.values()) if isinstance(value, dict) else bool(value)
        is_plain = key == "materialized" and value in _FORMS
        if is_set and not is_plain and key not in _HARMLESS and value != _DEFAULTS.get(key):
            yield f"its setting {key}", value
    # Its readers outside the project know it by this name.
    yield "its table's name", node.get("alias") or node["name"]
    yield "its custom schema", (node.get("unrendered_config") or {}).get("schema")


def _without_sql(model: Model, node: Node) -> Model:
    what = "its CSV file" if node["resource_type"] == "seed" else "its Python code"
    checksum = node.get("checksum") or {}
    # dbt does not hash a large seed.
    caveat = (f"the CSV file of {model.name} is the same, which dbt does not say of one so large",)
    return replace(
        model,
        uncompared={**model.uncompared, what: (checksum.get("checksum"), node.get("raw_code"))},
        steering=None,
        assumptions=caveat * (checksum.get("name") == "path"),
    )


def _with_sql(model: Model, node: Node, manifest: Manifest) -> Model:
    config, materialized = node.get("config") or {}, _materialized(node)
    model = replace(model, form=_FORMS.get(materialized, Form.KEPT), is_inlined=materialized == "ephemeral")
    # A partition column goes last, and loses the empty string.
    model = replace(model, form=Form.KEPT) if config.get("partition_by") else model
    if any(config.get(hook) for hook in _HOOKS):
        caveat = f"the hooks of {model.name} do not change what its SQL means"
        model = replace(model, form=Form.KEPT, steering=None, assumptions=(caveat,))
    if materialized in _FORMS:
        return model
    if materialized != "incremental":
        return replace(model, steering=None, added_columns=_SNAPSHOT_COLUMNS * (materialized == "snapshot"))
    return _incremental(model, node, manifest)


def _incremental(model: Model, node: Node, manifest: Manifest) -> Model:
    """Only one branch of `is_incremental()` was compiled, so an edit to the other is looked for in the template."""
    macros = (manifest.macros[id] for id in sorted(manifest.macros_of(node)) if not id.startswith("macro.dbt."))
    templates = [node.get("raw_code") or "", *(macro["macro_sql"] for macro in macros)]
    branches = [found[0] for text in templates if (found := re.search(r"(?s)\bis_incremental\b.*(%\}|\}\})", text))]
    is_incremental = model.table in model.reads
    is_all_compiled = is_incremental and not re.search(r"\{%-?\s*el|not\s+is_incremental", " ".join(templates))
    variables = re.findall(r"(?s)\{%-?\s*set\b.*?%\}", templates[0])
    unseen = " ".join(" ".join([*branches, *variables]).split()) if branches and not is_all_compiled else ""
    caveat = f"only {'an incremental run' if is_incremental else 'a full refresh'} of {model.name} is compared"
    words = frozenset(re.findall(r"\w+", str([*model.uncompared.values()]).lower()))
    return replace(
        model,
        uncompared={**model.uncompared, "a branch of is_incremental() that was not compiled": unseen},
        steering=None if model.steering is None or unseen else words,
        assumptions=(*model.assumptions, *[caveat] * bool(branches)),
    )


def _requalified(sql: str, renamed: Mapping[Name, Name], known: Collection[Name]) -> tuple[str, set[Name]]:
    """With the new name of each table, and the project's tables that it names, through `ref` or not."""
    try:
        chains = list(_dotted_names(sql))
    except VerifierError:
        return sql, set()
    pieces, position, named = [], 0, set[Name]()
    for chain in chains:
        for length in (3, 2):
            key = Catalog().key(folded(tuple(unquoted(part[0]) for part in chain[:length])))
            if key in renamed or key in known:
                named.add(now := renamed.get(key, key))
                # The spelling is made alike too, since the two sides may quote it in other ways.
                pieces += [sql[position : chain[0].start()], ".".join(map(quoted, now))]
                position = chain[:length][-1].end()
                break
    return "".join(pieces) + sql[position:], named


def _dotted_names(sql: str) -> Iterator[list[re.Match[str]]]:
    chain: list[re.Match[str]] = []
    after_dot = False
    for token in tokens(sql):
        if token[0] != "." and not after_dot:
            yield from [chain] * (len(chain) > 1)
            chain = []
        chain += [token] * (token[0] != ".")
        after_dot = token[0] == "."
    yield from [chain] * (len(chain) > 1)
