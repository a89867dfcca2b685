"""The fit: every accepted query as a verified one, and the rules that those show. It is a function of the workload."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cache

from evo.evidence.admit import Admitted, admit
from evo.graph.families import by_family
from evo.graph.graph import Graph
from evo.graph.local_lists import LocalLists
from evo.learn.corpus import Corpus
from evo.learn.known import Known
from evo.learn.measure import Measures
from evo.learn.miner import mine
from evo.learn.provenance import mined_keys, without
from evo.learn.queries import TeamQuery
from evo.learn.quotes import Library, is_a_quote
from evo.learn.rule import MinedRule
from evo.ontology.authorship import Lock
from evo.ontology.nodes import Evidence, Node, is_example
from evo.ontology.ontology import Ontology
from evo.ontology.patch import Edit, Patch
from evo.sources.registry import Sources
from evo.sql.reader import analyze
from evo.workspace.revision import Revision
from evo.workspace.workload import question_id, squeeze

KEPT_FITS = 200


class Learner:
    """Mines an ontology's verified queries. It remembers each result, since every candidate has the same folds."""

    def __init__(self, sources: Sources, lists: LocalLists | None = None) -> None:
        self.sources, self._lists = sources, lists
        self._measures = cache(lambda name: Measures(sources[name]))
        self._mined: dict[object, list[MinedRule]] = {}

    def rules(self, ontology: Ontology, lock: Lock) -> Iterator[tuple[str, MinedRule]]:
        """Each rule with its source, unless somebody else has written it already."""
        earlier = mined_keys(ontology)
        graph = by_family(Graph(without(ontology, earlier) if earlier else ontology, self.sources, lists=self._lists))
        library, known = Library(graph, self.sources), Known(graph, lock)
        passages = frozenset(mapping.id for mapping in graph.mappings.values() if mapping.document)
        by_source: dict[str, list[Evidence]] = defaultdict(list)
        for example in graph.examples.values():
            by_source[example.source].append(example)
        for source, examples in sorted(by_source.items()):
            asked = tuple((example.id, example.question, example.query) for example in examples)
            joins = tuple(
                (edge.relation.id, edge.cardinality) for edge in graph.edges if edge.from_table.source == source
            )
            key = source, asked, graph.catalog(source), joins, passages
            if key not in self._mined:
                corpus = Corpus(source, _queries(graph, examples), graph, self._measures(source))
                self._mined = dict(list(self._mined.items())[-KEPT_FITS:]) | {key: mine(corpus, library)}
            yield from ((source, rule) for rule in known.lacking(self._mined[key]))


def _queries(graph: Graph, examples: Sequence[Evidence]) -> list[TeamQuery]:
    analyses = ((example, analyze(example.query, graph.catalog(example.source))) for example in examples)
    return [
        TeamQuery(question_id(e), analysis, analysis.shape, e.question) for e, analysis in analyses if analysis.tables
    ]


def fit(revision: Revision, learner: Learner, allowed: Callable[[Edit], bool] = lambda edit: True) -> Admitted:
    """The patch that brings a revision in line with its workload. A query that does not run is left out, and told."""

    def admitted(parent: Revision, patch: Patch) -> Admitted:
        if not patch:
            return Admitted(patch, parent, [])
        measured = [edit.node.id for edit in patch if is_a_quote(edit.node)]
        return admit(parent, Patch(tuple(filter(allowed, patch))), "round", learner.sources, measured=measured)

    served = admitted(revision, _examples(revision))
    mined = admitted(served.revision, _rules(served.revision, learner))
    return Admitted(Patch.join([served.patch, mined.patch]), mined.revision, [*served.refused, *mined.refused])


def withdraws(patch: Patch) -> bool:
    """Whether a fit takes a verified query out of service, or corrects one."""
    return any(is_example(edit.before) for edit in patch)


def _examples(revision: Revision) -> Patch:
    """The patch that adds, changes and removes verified queries to match the workload. A person's are left alone."""
    ontology = revision.ontology
    examples = [node for node in ontology.all(Evidence).values() if node.kind == "example"]
    own = {node.id: node for node in examples if revision.lock.creator(node.key) == "round" and not node.live}
    written = {(node.source, squeeze(node.question)) for node in examples if node.id not in own and not node.live}
    wanted = [q.as_example() for q in revision.questions if q.sql and q.serve and q.identity not in written]
    wanted = [_keeping(own.get(example.id), example) for example in wanted]
    ids = {example.id for example in wanted}
    return Patch.join([Patch.put(ontology, wanted), Patch.remove(node for id, node in own.items() if id not in ids)])


def _keeping(old: Evidence | None, new: Evidence) -> Evidence:
    return replace(old, question=new.question, query=new.query) if old else new


def _rules(revision: Revision, learner: Learner) -> Patch:
    """The patch that puts the rules that are mined now in place of those that were mined before."""
    ontology = revision.ontology
    puts, wanted = [], set()
    for source, rule in learner.rules(ontology, revision.lock):
        nodes = [with_later_edits(ontology, node) for node in rule.nodes]
        puts.append(Patch.put(ontology, nodes, (source, "rules")))
        wanted |= {node.key for node in nodes}
    return Patch.join([*puts, Patch.remove(ontology.nodes[key] for key in sorted(mined_keys(ontology) - wanted))])


def with_later_edits(ontology: Ontology, node: Node) -> Node:
    """A freshly mined node, with the fields that a round has since given it, such as a better name."""
    now = ontology.nodes.get(node.key)
    if not now or not now.before_round or type(now) is not type(node):
        return node
    kept = {name: getattr(now, name) for name in now.before_round if hasattr(now, name)}
    return replace(node, **kept, rests_on=now.rests_on, before_round=now.before_round)
