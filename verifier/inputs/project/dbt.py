"""Two manifests of one dbt project, as two projects whose models go by the same table names."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, replace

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
_FROM_THE_TEST = re.compile(r"(?s)\{[{%](?:(?![%}]\}).)*?\bis_incremental\b.*[%}]\}")
"""From the first tag of a template that calls it, to the last tag."""
_PLAIN_BRANCH = re.compile(r"(?s)\{%-?\s*if\s+is_incremental\(\)\s*-?%\}(?:(?!\{%).)*\{%-?\s*endif\s*-?%\}")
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
    # What runs before every model may set anything.
    starts = [table(id) for id, node in built.items() if "on-run-start" in (node.get("tags") or ())]
    short = Counter(id.split(".", 2)[2] for id in built)
    for id, node in built.items():
        name = id.split(".", 2)[2] if short[id.split(".", 2)[2]] == 1 else id.split(".", 1)[1]
        model = Model(name, table(id), node["original_file_path"], Form.OPAQUE, reads=frozenset(parents(id)))
        model = replace(model, uncompared=dict(_settings(node, manifest)))
        if node["resource_type"] not in ("model", "snapshot") or node.get("language", "sql") != "sql":
            yield model.table, _without_sql(model, node, manifest)
        elif node.get("compiled_code") is None:
            raise VerifierError(f"{manifest.path} has no compiled SQL for {name}. Run `dbt compile` without --select.")
        else:
            sql, named = _requalified(node["compiled_code"], renamed, known)
            yield (
                model.table,
                _with_sql(replace(model, sql=sql, reads=model.reads.union(named, starts)), node, manifest),
            )


def _materialized(node: Node) -> str:
    return str((node.get("config") or {}).get("materialized") or "view")


def _settings(node: Node, manifest: Manifest) -> Iterator[tuple[str, object]]:
    written = node.get("unrendered_config") or {}
    for key, value in (node.get("config") or {}).items():
        is_set = any(value.values()) if isinstance(value, dict) else bool(value)
        is_plain = key == "materialized" and value in _FORMS
        if is_set and not is_plain and key not in _HARMLESS and value != _DEFAULTS.get(key):
            # The two sides are often compiled for other targets.
            is_by_target = key == "location_root" and "target." in str(written.get(key))
            yield f"its setting {key}", written[key] if is_by_target else value
        if is_set and key in _HOOKS:
            yield f"a macro of its {key}", _macros_called(str(value), manifest)
    # Its readers outside the project know it by this name.
    yield "its table's name", node.get("alias") or node["name"]
    yield "its custom schema", [written.get(key) for key in ("schema", "target_schema", "database", "target_database")]


def _macros_called(template: str, manifest: Manifest) -> list[str]:
    """The text of each, but for dbt's own."""
    words = {*re.findall(r"(\w+)\s*\(", template)}
    named = [id for id in manifest.macros if id.rpartition(".")[2] in words] if words else []
    ids = sorted(manifest.macros_of({"depends_on": {"macros": named}}))
    return [manifest.macros[id]["macro_sql"] for id in ids if not id.startswith("macro.dbt.")]


def _without_sql(model: Model, node: Node, manifest: Manifest) -> Model:
    what, code = "its CSV file" if node["resource_type"] == "seed" else "its code", node.get("raw_code") or ""
    checksum = node.get("checksum") or {}
    # dbt does not hash a large seed.
    caveat = (f"the CSV file of {model.name} is the same, which dbt does not say of one so large",)
    return replace(
        model,
        uncompared={
            **model.uncompared,
            what: (code, _macros_called(code, manifest)) if code else checksum.get("checksum"),
        },
        steering=None,
        disturbs=node["resource_type"] == "operation",
        assumptions=caveat * (checksum.get("name") == "path"),
    )


def _with_sql(model: Model, node: Node, manifest: Manifest) -> Model:
    config, materialized = node.get("config") or {}, _materialized(node)
    form = _FORMS.get(materialized, Form.KEPT)
    model = replace(model, form=form, is_view=form is Form.VIEW, is_inlined=materialized == "ephemeral")
    # A partition column goes last, and loses the empty string.
    model = replace(model, form=Form.KEPT) if config.get("partition_by") else model
    if hooks := " ".join(str(config[hook]) for hook in _HOOKS if config.get(hook)):
        caveat = f"the hooks of {model.name} do not change what its SQL means"
        model = replace(model, form=Form.KEPT, steering=None, assumptions=(caveat,))
        model = replace(model, unseen=" ".join([hooks, *_macros_called(hooks, manifest)]))
    if materialized in _FORMS:
        return model
    if materialized != "incremental":
        return replace(model, steering=None, added_columns=_SNAPSHOT_COLUMNS * (materialized == "snapshot"))
    return _incremental(model, node, manifest)


@dataclass(frozen=True, eq=False)
class _Branching:
    """Two are equal if the branch of `is_incremental()` that was not compiled has no edit of its own."""

    branches: str
    full_refresh: str | None
    """The template of that, where it is what was not compiled and can be told from the rest."""

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, _Branching):
            return False
        return self.branches == other.branches or (bool(self.full_refresh) and self.full_refresh == other.full_refresh)


def _incremental(model: Model, node: Node, manifest: Manifest) -> Model:
    """Only one branch of `is_incremental()` was compiled, so an edit to the other is looked for in the template."""
    code = node.get("raw_code") or ""
    macros = _macros_called(code, manifest)
    branches = [found[0] for text in (code, *macros) if (found := _FROM_THE_TEST.search(text))]
    if branches:
        branches += [*_macros_called(" ".join(branches), manifest), *re.findall(r"(?s)\{%-?\s*set\b.*?%\}", code)]
    is_incremental, rest = model.table in model.reads, " ".join([_PLAIN_BRANCH.sub("", code), *macros])
    is_plain = is_incremental and "is_incremental" not in rest
    branching = _Branching(" ".join(" ".join(branches).split()), " ".join(rest.split()) if is_plain else None)
    unseen = "" if is_plain else branching.branches
    caveat = f"only {'an incremental run' if is_incremental else 'a full refresh'} of {model.name} is compared"
    words = frozenset(re.findall(r"\w+", f"{[*model.uncompared.values()]} {unseen}".lower()))
    return replace(
        model,
        uncompared={**model.uncompared, "a branch of is_incremental() that was not compiled": branching},
        steering=None if model.steering is None or "*" in unseen else words,
        unseen=f"{model.unseen} {unseen}".strip(),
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
                pieces += [
                    sql[position : chain[0].start()],
                    ".".join(map(quoted, now if now[1:] else ("default", *now))),
                ]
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
