"""Apache Ossie (Open Semantic Interchange) models, in each of the layouts in use."""

import json
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from sqlglot import exp

from evo.errors import EvoError
from evo.graph.graph import Graph
from evo.interop import expressions as sql
from evo.interop.assertions import assert_join, assert_key
from evo.interop.collector import Collector
from evo.interop.exports.ossie import Exporter
from evo.interop.lookup import Refusal
from evo.interop.reading import Record, listed, read_data, record, records, text, texts
from evo.ontology.names import Table
from evo.ontology.nodes import FAMILIES, Evidence, Mapping, Node, Term
from evo.ontology.ontology import Ontology
from evo.text.identifiers import humanize
from evo.workspace.yaml_text import check_version, read_as

_DIALECTS = {"ANSI_SQL": "", "SNOWFLAKE": "snowflake", "DATABRICKS": "databricks", "BIGQUERY": "bigquery"}


def read(path: Path, collector: Collector) -> None:
    data = read_data(path)
    models: list[Record] = []
    if isinstance(data, dict):
        mappings = records(data, "ontology_mappings")
        models = [data] if "datasets" in data else [model for part in (data, *mappings) for model in _models_in(part)]
        if data.get("ontology") or any(part.keys() - {"name", "description", "semantic_model"} for part in mappings):
            collector.refuse("ontology", "Its concepts and their mappings are not read, only its semantic models.")
    if not models:
        raise EvoError("It has no `semantic_model` or `datasets`.", "Give an Ossie model.", file=path)
    exported = _restore(models, path, collector)
    for model in models:
        _ModelImporter(model, collector, exported).carry()


def _models_in(part: Record) -> list[Record]:
    is_one = isinstance(part.get("semantic_model"), dict)
    return [record(part, "semantic_model")] if is_one else records(part, "semantic_model")


def _restore(models: list[Record], path: Path, collector: Collector) -> Exporter | None:
    """Put back the nodes that `evo export` kept in its extension, less the metrics that have since been edited.

    Returns an exporter of those nodes, whose output shows what else in the file has been edited.
    """
    nodes = _extension_nodes(models, path, collector)
    if unknown := {getattr(node, "source", "") for node in nodes} - {"", *collector.lookup.catalogs}:
        reason = f"It is for the source `{min(unknown)}`, so only the standard fields are read."
        collector.refuse("extension COMMON", reason)
        return None
    if not nodes:
        return None
    exported = Exporter(Graph(Ontology.of(nodes), collector.sources))
    metrics = [metric for model in models for metric in records(model, "metrics")]
    stated = {text(metric, "name"): metric.get("expression") for metric in metrics}
    dropped = {id for name, (id, _) in exported.metrics.items() if name not in stated}
    edited = {id for name, (id, entry) in exported.metrics.items() if stated.get(name) != entry["expression"]}
    for node in nodes:
        if node.id in dropped or (isinstance(node, Mapping) and node.term in edited):
            continue
        with collector.item(f"node {node.id}"):
            if isinstance(node, Evidence) and node.status == "active":
                collector.confirm(node)
            collector.put(replace(node, formula="") if isinstance(node, Term) and node.id in edited else node)
    return exported


def _extension_nodes(models: list[Record], path: Path, collector: Collector) -> list[Node]:
    """The nodes in evo's own extensions. Any other extension is refused."""
    nodes: list[Node] = []
    for model in models:
        for extension in records(model, "custom_extensions"):
            vendor = text(extension, "vendor_name")
            families: Any = {}
            if vendor == "COMMON":
                with suppress(ValueError, AttributeError, RecursionError):
                    families = json.loads(text(extension, "data")).get("evo")
            if not families or not isinstance(families, dict):
                collector.refuse(f"extension {vendor}", "It is another tool's.")
                continue
            check_version(families.get("version"), path)
            for family, node_class in FAMILIES.items():
                nodes += [read_as(node_class, entry, path) for entry in records(families, family)]
    return nodes


class _ModelImporter:
    """Imports a model's standard fields. What evo itself exported, and nobody has edited since, is skipped."""

    def __init__(self, model: Record, collector: Collector, exported: Exporter | None) -> None:
        self._model, self._collector = model, collector
        self._datasets = {text(dataset, "name").lower(): dataset for dataset in records(model, "datasets")}
        self._metrics = exported.metrics if exported else {}
        exported_models = exported.models if exported else []
        exported_entries = [entry for exported_model in exported_models for entry in _entries(exported_model)]
        self._unedited = {_fingerprint(entry) for entry in exported_entries}
        self._exported_instructions = {line for entry in exported_entries for line in _instructions(entry)}

    def carry(self) -> None:
        collector, model = self._collector, self._model
        for instruction in self._new_instructions(model):
            with collector.item(f"instructions of {text(model, 'name')}"):
                collector.rule("convention", instruction, ())
        for dataset in self._datasets.values():
            self._carry_dataset(dataset)
        for relationship in filter(self._is_new, records(model, "relationships")):
            with collector.item(f"relationship {text(relationship, 'name')}"):
                self._relationship(relationship)
        for metric in filter(self._is_new, records(model, "metrics")):
            with collector.item(f"metric {text(metric, 'name')}"):
                self._metric(metric)
        for entry in filter(self._is_new, _entries(model)):
            self._refuse_extras(entry)

    def _carry_dataset(self, dataset: Record) -> None:
        collector, name = self._collector, text(dataset, "name")
        if self._is_new(dataset):
            with collector.item(f"dataset {name}"):
                self._describe(self._table(dataset).id, dataset)
            for key in _keys(dataset):
                with collector.item(f"key {name}({', '.join(key)})"):
                    assert_key(collector, self._table(dataset), self._columns(dataset, key))
        for field in filter(self._is_new, records(dataset, "fields")):
            with collector.item(f"field {name}.{text(field, 'name')}"):
                self._field(dataset, field)

    def _refuse_extras(self, entry: Record) -> None:
        """Report an entry's example questions and extensions, which cannot be carried over."""
        collector, name = self._collector, text(entry, "name")
        if isinstance(entry.get("ai_context"), dict) and entry["ai_context"].get("examples"):
            collector.refuse(f"examples of {name}", "They have no SQL. Add them with `evo init --workload`.")
        if entry is not self._model:  # The model's own extensions have been read already.
            for extension in records(entry, "custom_extensions"):
                collector.refuse(f"extension {text(extension, 'vendor_name')} of {name}", "It is another tool's.")

    def _new_instructions(self, entry: Record) -> list[str]:
        return [line for line in _instructions(entry) if line not in self._exported_instructions]

    def _is_new(self, entry: Record) -> bool:
        return _fingerprint(entry) not in self._unedited

    def _dataset(self, name: str) -> Record:
        if name.lower() not in self._datasets:
            raise Refusal(f"The model has no dataset `{name}`.")
        return self._datasets[name.lower()]

    def _table(self, dataset: Record) -> Table:
        source = text(dataset, "source", "name")
        if source.lstrip("( ").lower().split()[:1] in (["select"], ["with"]):
            raise Refusal("Its source is a query, and a mapping needs a table or a view.")
        return self._collector.lookup.dotted(source)

    def _value(self, dataset: Record, name: str) -> exp.Expr:
        """The SQL of the dataset's field of this name, or else of its table's column."""
        table = self._table(dataset)
        for field in records(dataset, "fields"):
            if text(field, "name").lower() == name.lower():
                return sql.over(self._collector, table, *_expression(field))
        return sql.stored(self._collector.lookup.column(table, name))

    def _columns(self, dataset: Record, names: Sequence[str]) -> list[str]:
        """Column names for these names, each of which is a column of the table or a field that stands for one."""
        table, columns = self._table(dataset), []
        for name in names:
            column = None
            if not self._collector.lookup.columns(table, name):
                column = sql.as_column(self._value(dataset, name))
            columns.append(column.name if column else name)
        return columns

    def _field(self, dataset: Record, field: Record) -> None:
        collector, table, name = self._collector, self._table(dataset), text(field, "name")
        tree = sql.over(collector, table, *_expression(field))
        column = sql.as_column(tree)
        id = column.id if column else sql.same_term(collector, name, tree)
        if not id:
            id = collector.term("dimension" if "dimension" in field else "measure", humanize(name))
            sql.map_term(collector, id, tree, table)
        self._describe(id, field)

    def _relationship(self, entry: Record) -> None:
        many, one = self._dataset(text(entry, "from")), self._dataset(text(entry, "to"))
        own, other = self._columns(many, texts(entry, "from_columns")), self._columns(one, texts(entry, "to_columns"))
        relation = assert_join(self._collector, self._table(many), own, self._table(one), other)
        if remarks := _synonyms(entry) + self._new_instructions(entry):
            self._collector.put(replace(relation, statement="; ".join(remarks)))

    def _metric(self, metric: Record) -> None:
        collector, name = self._collector, text(metric, "name")
        id, exported = self._metrics.get(name, ("", {}))
        if exported.get("expression") != metric.get("expression") or not id:
            tree = sql.bind(sql.parse(*_expression(metric)), self._resolve_column)
            only_table = self._table(*self._datasets.values()) if len(self._datasets) == 1 else None
            if id and collector.base.get(id):
                raise Refusal(f"The ontology has other SQL for `{id}`.")
            if id:
                id = sql.define_metric(collector, id, tree, only_table)
            else:
                id = sql.add_metric(collector, humanize(name), tree, only_table)
        self._describe(id, metric)

    def _resolve_column(self, node: exp.Column) -> exp.Expr:
        if node.table:
            return self._value(self._dataset(node.table), node.name)
        matches = []
        for dataset in self._datasets.values():
            with suppress(Refusal):
                matches.append(self._value(dataset, node.name))
        if len(matches) != 1:
            raise Refusal(f"{'Several datasets have a' if matches else 'No dataset has a'} field `{node.name}`.")
        return matches[0]

    def _describe(self, id: str, entry: Record) -> None:
        self._collector.describe(id, text(entry, "description"), [humanize(text(entry, "name")), *_synonyms(entry)])
        for instruction in self._new_instructions(entry):
            self._collector.rule("convention", instruction, [id])


def _entries(model: Record) -> Iterator[Record]:
    yield model
    for dataset in records(model, "datasets"):
        yield from (dataset, *records(dataset, "fields"))
    yield from (*records(model, "relationships"), *records(model, "metrics"))


def _keys(dataset: Record) -> list[tuple[str, ...]]:
    """The dataset's primary key and its unique keys, each once."""
    keys = [texts(dataset, "primary_key")]
    keys += [texts({"key": key}, "key") for key in listed(dataset, "unique_keys")]
    return list(dict.fromkeys(tuple(key) for key in keys if key))


def _fingerprint(entry: Record) -> str:
    """An entry's own fields as text, without the entries that it contains."""
    parts = ("datasets", "fields", "relationships", "metrics", "custom_extensions")
    return json.dumps({key: value for key, value in entry.items() if key not in parts}, sort_keys=True)


def _expression(entry: Record) -> tuple[str, str]:
    """The SQL, and its dialect as sqlglot names it."""
    if not isinstance(entry.get("expression"), dict):
        return text(entry, "expression", "name"), ""
    given = {text(form, "dialect"): text(form, "expression") for form in records(entry["expression"], "dialects")}
    for name, dialect in _DIALECTS.items():
        if name in given:
            return given[name], dialect
    raise Refusal(f"It is written in {' and '.join(given) or 'no dialect'}, and not in SQL.")


def _context(entry: Record) -> Record:
    if isinstance(entry.get("ai_context"), str):
        return {"instructions": entry["ai_context"]}
    return record(entry, "ai_context")


def _synonyms(entry: Record) -> list[str]:
    return texts(_context(entry), "synonyms")


def _instructions(entry: Record) -> list[str]:
    """The paragraphs of an entry's instructions, each of which becomes a rule."""
    return [part.strip() for part in text(_context(entry), "instructions").split("\n\n") if part.strip()]
