"""What each arm gives the agent. All have the same two raw tools: a listing of the schema, and SQL."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache

from evo.agents.prompts import render
from evo.checks.rules import switches
from evo.errors import EvoError
from evo.graph.served import Served
from evo.ontology.nodes import FAMILIES, Setting
from evo.ontology.patch import Patch
from evo.probe.model_patch import as_yaml
from evo.probe.outline import outline
from evo.reply import Reply
from evo.text.words import stems
from evo.tools import run_sql
from evo.tools.manifest import manifest
from evo.tools.tool import Tool, parameters
from evo.tools.toolbox import Toolbox
from evo.workspace.config import CONFIG
from evo.workspace.revision import Revision
from evo.workspace.workload import Question

ARMS = ("none", "static", "memory", "pasted", "initial", "evolved")
OFFLINE_ARMS = ("initial", "evolved")  # The others differ only in a prompt, which no model reads here.
REMEMBERED = 5
MAX_PASTED = 400_000  # Characters: about what a model with a context of 128,000 tokens takes.
Equip = Callable[[Served, Question], Toolbox]


def _list_tables(served: Served, source: str | None = None) -> Reply:
    infos = served.sources[served.source_name(source)].tables()
    lines = [f"{info.table}({', '.join(f'{c.name} {c.type}' for c in info.columns)})" for info in infos]
    keys = [(info.table, key) for info in infos for key in info.foreign_keys]
    lines += [f"{t}({', '.join(k.columns)}) references {k.target}({', '.join(k.target_columns)})" for t, k in keys]
    return Reply("\n".join(lines))


LIST_TABLES = Tool(
    "list_tables",
    parameters([], source={"type": "string"}),
    _list_tables,
    "List a source's tables, columns and declared keys.",
)


def ontology_tools(advice: str) -> Equip:
    def equip(served: Served, question: Question) -> Toolbox:
        return Toolbox(served, instructions=f"{manifest(served)}\n{advice}".strip()).extended(LIST_TABLES)

    return equip


def with_tools(equip: Equip, tools: Sequence[Tool]) -> Equip:
    return lambda served, question: equip(served, question).extended(*tools)


def raw_tools(pasted: Callable[[Question], str] = lambda question: "") -> Equip:
    def equip(served: Served, question: Question) -> Toolbox:
        dialects = {
            name: served.sources.dialect(name) for name in ([question.source] if question.source else served.sources)
        }
        tools = [LIST_TABLES, replace(run_sql.TOOL, description="Run one read-only query.")]
        if len(text := pasted(question)) > MAX_PASTED:
            cause = f"An arm would paste {len(text):,} characters into the prompt, and the limit is {MAX_PASTED:,}."
            raise EvoError(cause, "Leave out `pasted` and `static` with --arm, or take fewer questions with --limit.")
        return Toolbox(served, tools, render("bench_raw", dialects=dialects, pasted=text))

    return equip


def blank(revision: Revision) -> Revision:
    """No ontology, and no check of SQL."""
    empty = Revision({CONFIG: revision.files[CONFIG]})
    switched_off = [Setting(id=name, value=False) for name in switches()]
    return empty.patched(Patch.put(empty.ontology, switched_off), "probe")


def masked(revision: Revision, family: str | None) -> Revision:
    """A draft is not served, and leaves no reference dangling."""
    hidden = (
        [replace(node, status="draft") for node in revision.ontology.active(FAMILIES[family]).values()]
        if family
        else []
    )
    return revision.patched(Patch.put(revision.ontology, hidden), "round") if hidden else revision


def whole_ontology(served: Served) -> Callable[[Question], str]:
    @cache
    def of_source(source: str) -> str:
        graph = served.graph
        tables = [table for table in graph.table_terms if source in ("", table.source)]
        computed = [m for m in graph.mappings.values() if m.expression and source in ("", m.source)]
        rules = [rule for mapping in computed for rule in graph.constraints_of(mapping.term)]
        general = [rule for rule in graph.constraints.values() if not rule.applies_to and source in ("", rule.source)]
        examples = [example for example in graph.examples.values() if source in ("", example.source)]
        nodes = [*(graph.terms[mapping.term] for mapping in computed), *computed, *rules, *general, *examples]
        return f"The team's ontology:\n{outline(served, tables)}\n{as_yaml(list({n.id: n for n in nodes}.values()))}"

    return lambda question: of_source(question.source)


def nearest_questions(past: Sequence[Question]) -> Callable[[Question], str]:
    from rank_bm25 import BM25Okapi

    index = BM25Okapi([stems(question.question) or ("",) for question in past])

    def pasted(question: Question) -> str:
        scores = index.get_scores(list(stems(question.question)))
        ranked = sorted(range(len(past)), key=lambda n: (past[n].source != question.source, -scores[n]))
        return _past_questions([past[n] for n in ranked[:REMEMBERED]])

    return pasted


def everything(served: Served, past: Sequence[Question]) -> Callable[[Question], str]:
    """The schema and every past query: what a team would paste if it had no ontology."""

    @cache
    def of_source(source: str) -> str:
        names = [source] if source else list(served.sources)
        schemas = (f"The tables of {name}:\n{_list_tables(served, name).text}" for name in names)
        return "\n\n".join([*schemas, _past_questions([q for q in past if source in ("", q.source)])])

    return lambda question: of_source(question.source)


def _past_questions(questions: Sequence[Question]) -> str:
    lines = (
        f"Question: {q.question}\nAccepted: {q.sql or q.answer or '; '.join(q.checklist)}" for q in questions if q.serve
    )
    return "\n".join(("Past questions of this team, with what it accepted:", *lines))
