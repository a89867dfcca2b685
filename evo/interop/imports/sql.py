"""A query log: the house rules that it shows, and the tables that it reads most."""

from collections import Counter, defaultdict
from dataclasses import replace
from pathlib import Path

from evo.graph.families import by_family
from evo.interop.collector import Collector
from evo.interop.lookup import Refusal
from evo.interop.query_log import left_out_of_log, read_log
from evo.learn.corpus import Corpus
from evo.learn.habits import broken_by
from evo.learn.known import Known
from evo.learn.log import Log
from evo.learn.measure import Measures
from evo.learn.miner import mine
from evo.learn.queries import TeamQuery
from evo.learn.quotes import Library
from evo.learn.rule import MinedRule
from evo.learn.used_joins import new_joins
from evo.ontology.names import Table
from evo.ontology.nodes import Constraint, Evidence, Term
from evo.privacy.logged_text import unfit_literal
from evo.sql.reader import analyze

MAX_DRAFTS = 200


def read(path: Path, collector: Collector) -> None:
    logs: dict[str, Log] = defaultdict(Log)
    builds: dict[str, Log] = defaultdict(Log)
    reads: Counter[Table] = Counter()
    columns: dict[Table, Counter[str]] = defaultdict(Counter)
    total, built = 0, 0
    graph = by_family(collector.graph)
    collector.notes += left_out_of_log(path)
    for query in read_log(path, {source: graph.catalog(source) for source in collector.lookup.catalogs}):
        if query.refusal:
            collector.refuse(f"query at {query.place}", query.refusal)
            continue
        if query.builds:
            builds[query.source].add(query.place, query.analysis, query.runs)
            built += 1
            continue
        logs[query.source].add(query.place, query.analysis, query.runs)
        total += query.runs
        reads.update(dict.fromkeys(query.analysis.tables, query.runs))
        for column in query.analysis.columns:
            columns[column.table][column.name] += query.runs
    if built:
        collector.notes.append(f"Statements that build or test tables, and so teach only joins: {built:,}.")

    library, known = Library(graph, collector.sources), Known(graph, collector.lock)
    for source in sorted({*logs, *builds}):
        corpus = Corpus(source, logs[source].queries(), graph, Measures(collector.sources[source]))
        drafts = 0
        for rule in sorted(_rules(corpus, builds[source].queries(), library), key=lambda rule: -rule.support.follow):
            with collector.item(f"{rule.kind} first shown at {rule.support.following[0].id.rpartition(' #')[0]}"):
                if known.has(rule):
                    collector.mark_confirmed()
                    continue
                if not rule.is_active:
                    drafts += 1
                    if drafts > MAX_DRAFTS:
                        raise Refusal(f"Only the {MAX_DRAFTS} best supported drafts are kept.")
                _carry(collector, corpus, rule)

    for table, runs in sorted(reads.items()):
        with collector.item(f"popularity of {table}"):
            ranked = sorted(columns[table], key=lambda name: (-columns[table][name], name))
            statement = f"Read by {runs:,} of {total:,} logged queries."
            if ranked:
                statement += f" Most used: {', '.join(ranked[:5])}."
            collector.rule("observation", statement, [table.id], "draft", role="popularity")


def _rules(corpus: Corpus, builds: list[TeamQuery], library: Library) -> list[MinedRule]:
    """All that the team's queries show, with the joins that they and the builds show together."""
    rules = mine(corpus, library)
    if builds:
        rules += new_joins(Corpus(corpus.source, [*corpus.queries, *builds], corpus.graph, corpus.measures))
    return list({rule.node.id: rule for rule in rules}.values())


def _carry(collector: Collector, corpus: Corpus, rule: MinedRule) -> None:
    """Add a mined rule, unless its SQL quotes a private value. A habit that accepted SQL breaks becomes a draft."""
    texts = (getattr(node, name, "") for node in rule.nodes for name in ("filter", "expression", "written_as"))
    for sql in filter(None, texts):
        if reason := unfit_literal(sql, rule.columns, collector.sources[corpus.source], collector.privacy):
            raise Refusal(reason)
    node = rule.node
    if rule.kind == "habit" and rule.is_active and isinstance(node, Constraint) and node.mined:
        examples = (example for example in collector.graph.examples.values() if example.source == corpus.source)
        if doubt := broken_by(rule, [analyze(example.query, corpus.catalog) for example in examples], corpus):
            node = replace(node, status="draft", mined=replace(node.mined, doubt=doubt))
    collector.put(node, *rule.parts)
    collector.homes |= {part.id: (corpus.source, "logged_rules") for part in rule.nodes}
    measured = {part.id for part in rule.parts if isinstance(part, Evidence)}
    collector.measured |= measured
    if measured or isinstance(node, Term) or (isinstance(node, Constraint) and node.filter):
        collector.mark_confirmed()  # Its SQL is run before it is let in.
