"""What each metric that a diff reaches comes to on today's data, before and after."""

from dataclasses import replace
from typing import Any

from evo.errors import EvoError, UnreachableError
from evo.graph.requirements import columns_of
from evo.graph.served import Served
from evo.privacy.disclosure import may_show_metric
from evo.privacy.leaks import Privacy
from evo.review.changes import Diff
from evo.tools import metric
from evo.workspace.config import CONFIG
from evo.workspace.revision import Revision
from evo.workspace.workspace import Workspace

# A change to these fields cannot change a metric's value.
_DESCRIPTIVE_FIELDS = {"name", "aliases", "definition", "statement", "evidence", "observed", "expect", "query", "type"}


def with_values(diff: Diff, workspace: Workspace, old: Revision, new: Revision) -> Diff:
    """The diff with the old and the new value of each metric that it affects. A side that lacks one has None."""
    old_ids = {change.node.id: change.was for change in diff.changes if change.was}
    substantive = (change for change in diff.every_change if change.fields.keys() - _DESCRIPTIVE_FIELDS)
    ids = sorted({id for change in substantive for id in change.impact.metrics} - set(old_ids.values()))
    before, after = (Served(workspace, side, side.config) if CONFIG in side.files else None for side in (old, new))
    return replace(diff, values={id: (_value(before, old_ids.get(id, id)), _value(after, id)) for id in ids})


def _value(served: Served | None, id: str) -> Any:
    if served is None or id not in served.graph.terms:
        return None
    try:
        reply = metric.TOOL.run(served, metrics=[id]).data
    except UnreachableError:
        raise
    except EvoError:
        return "(it does not run: see evo metric)"
    value = reply["rows"][0][0] if reply["rows"] else None
    if may_show_metric(value, reply["sql"], columns_of(served.graph, id), served.cached(_privacy)):
        return value
    return "(withheld: it reads a personal column)"


def _privacy(served: Served) -> Privacy:
    return Privacy(served.revision, served.sources)
