"""The files in dbt's target folder. Nothing here runs dbt, or renders its Jinja."""

from __future__ import annotations

import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from verifier.errors import VerifierError
from verifier.inputs.catalog import Catalog
from verifier.inputs.parsing.names import Name, name_of
from verifier.inputs.project.model import Columns

Node = Mapping[str, Any]

FILE_NAME = "manifest.json"
_BUILT = ("model", "snapshot", "seed")
_ADAPTERS = ("spark", "databricks", "glue", "fabricspark", "synapsespark")


@dataclass(frozen=True)
class Manifest:
    path: Path
    nodes: Mapping[str, Node]
    """With the sources."""
    macros: Mapping[str, Node]
    measured: Mapping[str, Node]
    """The entries of catalog.json."""

    @staticmethod
    def read(path: Path) -> Manifest:
        content, catalog_path = _json(path), path.with_name("catalog.json")
        if not all(isinstance(content.get(key), dict) for key in ("metadata", "nodes", "sources")):
            raise VerifierError(f"{path} is not a manifest of dbt's. Run `dbt compile`, and give its target folder.")
        if (adapter := content["metadata"].get("adapter_type")) not in (*_ADAPTERS, None):
            raise VerifierError(f"{path} was compiled for {adapter}, whose SQL is not Spark's.")
        catalog = _json(catalog_path) if catalog_path.exists() else {}
        measured = {**(catalog.get("nodes") or {}), **(catalog.get("sources") or {})}
        return Manifest(path, {**content["nodes"], **content["sources"]}, content.get("macros") or {}, measured)

    def of_type(self, *types: str) -> dict[str, Node]:
        return {id: node for id, node in self.nodes.items() if node["resource_type"] in types}

    @property
    def built(self) -> dict[str, Node]:
        return self.of_type(*_BUILT)

    def table(self, id: str) -> Name:
        """An ephemeral model has none, so it gets a name that no table has."""
        relation = self.nodes[id].get("relation_name")
        return Catalog().key(name_of(relation)) if relation else ("ephemeral", id.lower().replace(".", "_"))

    def parents(self, id: str) -> list[str]:
        return [parent for parent in self.nodes[id].get("depends_on", {}).get("nodes") or () if parent in self.nodes]

    def macros_of(self, node: Node) -> Iterator[str]:
        """The ids of those that it calls, directly or not."""
        seen, pending = set[str](), [node]
        while pending:
            for id in pending.pop().get("depends_on", {}).get("macros") or ():
                if id not in seen and id in self.macros:
                    seen.add(id)
                    pending.append(self.macros[id])
                    yield id

    def measured_columns(self, id: str) -> Columns:
        columns = sorted(self.measured.get(id, {}).get("columns", {}).values(), key=lambda column: column["index"])
        # DESCRIBE lists the partition columns again, under a heading.
        return tuple({c["name"]: c["type"] for c in columns if c["type"] and not c["name"].startswith("#")}.items())

    def declared_columns(self, id: str) -> Columns:
        """None, unless each has a type. The fields of a struct may be listed after it."""
        node = self.nodes[id]
        types = {name: column.get("data_type") for name, column in (node.get("columns") or {}).items()}
        types |= (node.get("config") or {}).get("column_types") or {}
        columns = [
            (name.strip("`"), type) for name, type in types.items() if name.split(".")[0] not in {*types} - {name}
        ]
        return tuple(columns) if all(type for _, type in columns) else ()


def _json(path: Path) -> dict[str, Any]:
    try:
        content = json.loads(path.read_bytes())
    except OSError as error:
        raise VerifierError(f"Cannot read {path}: {error.strerror}.") from error
    except (ValueError, RecursionError) as error:
        raise VerifierError(f"{path} is not JSON ({error}). Let dbt write it again.") from error
    if not isinstance(content, dict):
        raise VerifierError(f"{path} is not one of dbt's files: it holds no JSON object.")
    return content
