"""What the ontology lacks, and what is wrong with it: coverage and findings."""

from evo.evaluate.coverage import Need, QuestionCoverage, coverage
from evo.graph.graph import Graph
from evo.graph.rulebook import HEADINGS
from evo.graph.served import Served
from evo.ontology.nodes import Constraint, Evidence, Mapping, Relation
from evo.privacy.masking import masked
from evo.review import status
from evo.review.findings import Finding
from evo.review.report.shown import Json, Screen, table_ids, without_empty
from evo.sql.reader import usage
from evo.text.words import stems, words

_ORDER = ("error", "warning", "draft", "observation", "info")


def covered(served: Served) -> Json:
    """Held-out questions are only counted, so that nobody edits for them."""
    measured = coverage(served.workspace, served.revision)
    lacking = [each for each in measured.questions if each.share < 1]
    listed = [each for each in lacking if each.question.split == "build" and each.question.serve]
    questions = [_question(served.graph, each) for each in sorted(listed, key=lambda each: each.share)]
    return {
        "mean": measured.mean,
        "full": measured.full,
        "questions": len(measured.questions),
        "lacking": sorted(questions, key=lambda question: not question["lacks"]),
        "unlisted": len(lacking) - len(listed),
    }


def _question(graph: Graph, covered: QuestionCoverage) -> Json:
    question = covered.question
    tables = usage(question.sql, graph.catalog(question.source)).tables if question.sql else ()
    # The words of an address come apart as needs, where no mask would find them.
    unsaid = set(stems(question.question)).difference(stems(masked(question.question)))
    needs = (need for need in covered.needs if need.kind != "term" or unsaid.isdisjoint(stems(need.name)))
    return {
        "question": question.question,
        "lacks": [{"kind": need.kind, "name": need.name} for need in needs if _is_worth_telling(need)],
        "tables": table_ids(graph, tables),
    }


def _is_worth_telling(need: Need) -> bool:
    """Nobody would write a term for "today" or "far"."""
    return not need.met and (need.kind != "term" or any(word.may_be_jargon for word in words(need.name)))


def findings(served: Served, checked: list[Finding], screen: Screen) -> list[Json]:
    """Those of `evo check` and of `evo show findings`, gravest first. Like ones share a `group`."""
    graph, revision = served.graph, served.revision
    found = [
        without_empty(
            severity=finding.severity,
            group=finding.rule.replace("_", " "),
            message=finding.message,
            place=finding.place,
            terms=_terms_of(graph, [finding.node or "", *finding.affects]),
        )
        for finding in checked
    ]
    for waiting in status.findings(revision):
        node, is_draft = revision.ontology.nodes["content", waiting["id"]], waiting["status"] == "draft"
        if screen.allows(node) if is_draft else graph.node(node.id):
            # A probe's observations of one sort share the role that ends their ids.
            role = node.id.rpartition(":")[2] if ":" in node.id else ""
            sort = HEADINGS.get(node.mined.kind, "contradiction").lower() if node.mined else role or waiting["kind"]
            sort = waiting["kind"] if waiting["kind"] == "equivalence" else sort
            entry = without_empty(
                severity="draft" if is_draft else "observation",
                group=sort.partition(".")[0].replace("_", " "),
                message=waiting["statement"],
                doubt=waiting["doubt"],
                place=f"{waiting['file']}:{waiting['line']}",
                terms=_terms_of(graph, [node.id]),
            )
            found.append(entry)
    return sorted(found, key=lambda finding: _ORDER.index(finding["severity"]))


def _terms_of(graph: Graph, ids: list[str]) -> list[str]:
    """The terms on which the page shows these nodes."""
    ids = list(ids)
    for id in ids:
        owners: list[str] = []
        match graph.ontology.nodes.get(("content", id)):
            case Mapping() as mapping:
                owners = [mapping.term]
            case Constraint() as rule:
                table = None if rule.applies_to else graph.filter_table(rule)
                owners = table_ids(graph, [table]) if table else list(rule.applies_to)
            case Relation() as relation:
                owners = [relation.from_, relation.to]
            case Evidence():
                owners = [node.id for node in graph.ontology.referrers.get(id, ())]
        ids += [owner for owner in owners if owner not in ids]
    return [id for id in dict.fromkeys(ids) if id in graph.terms]
