"""The data behind the page. It holds nothing that is hidden, and no row of data."""

from functools import cached_property

from evo.errors import EvoError
from evo.graph.rulebook import LEGEND, rule_book
from evo.graph.served import Served
from evo.privacy.masking import all_masked
from evo.review.check import check
from evo.review.report import health, rounds, rules, terms, words
from evo.review.report.metrics import compiled_metrics
from evo.review.report.shown import Json, Screen
from evo.review.standing import standings
from evo.sources.registry import Sources
from evo.workspace.ledger import backbones
from evo.workspace.revision import Revision
from evo.workspace.workspace import Workspace


class _WithoutData(Served):
    """A revision whose sources refuse to open."""

    @cached_property
    def sources(self) -> Sources:
        def refuse(_: object) -> None:
            raise EvoError("Its SQL depends on the data, which was not read for this page.")

        return Sources(self.config.sources, self.workspace.root, self.workspace.cache("sources"), 0, refuse)


def report_data(workspace: Workspace, revision: Revision, read_data: bool) -> Json:
    checked = check(workspace, revision, data=read_data)
    has_data = read_data and all(finding.rule != "unreachable" for finding in checked)
    without_data = _WithoutData(workspace, revision, revision.config, with_local_lists=False)
    served = Served(workspace, revision, revision.config) if has_data else without_data
    graph, book = without_data.graph, rule_book(revision, served.sources)
    history = {name: standings(workspace, revision, name) for name in backbones(workspace)}
    screen = Screen(served, (edit.node for own in history.values() for each in own for edit in each.record.edits))
    data = {
        "name": workspace.root.name,
        "sources": list(revision.config.sources),
        "commit": (revision.commit or "")[:8],
        "checked": read_data,
        "terms": terms.described(graph, revision, words.labels(served), compiled_metrics(served, without_data)),
        "joins": terms.joins(graph),
        "evidence": terms.evidence(graph),
        "queries": rules.verified_queries(graph),
        "constraints": rules.constraints(graph),
        "book": rules.book(graph, revision, book),
        "legend": LEGEND,
        "spelling": words.spelling(),
        "backbones": [rounds.backbone(name, own, screen) for name, own in history.items()],
        "coverage": health.covered(served) if read_data and revision.questions else None,
        "findings": health.findings(served, checked, screen),
    }
    shown: Json = all_masked(data)
    return shown
