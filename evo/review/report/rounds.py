"""Each round with its standing, as in `evo log`, and its changes, as in `evo diff`."""

from dataclasses import replace

from evo.ontology.nodes import LAYERS, Evidence
from evo.ontology.ontology import Ontology
from evo.ontology.patch import Patch
from evo.review.changes import Change
from evo.review.diff import node_changes
from evo.review.github_markdown import heading
from evo.review.report.shown import Json, Screen, without_empty
from evo.review.standing import Standing
from evo.workspace.ledger import branch_of

MAX_CHANGES = 300  # For each round.
_FIELDS = ("round", "layer", "verdict", "proven", "kind", "before", "after", "questions", "reverts", "commit")
_STORY = ("symptom", "hypothesis", "reason", "meaning_tested")
_GISTS = ("statement", "question", "expression", "name")  # The first that a node has says what it is.
_VALUES = ("expect", "observed")  # Of old evidence, whose column may since have been marked private.


def backbone(name: str, standings: list[Standing], screen: Screen) -> Json:
    kept = [standing.record for standing in standings if standing.stands]
    return {
        "name": name,
        "branch": branch_of(name),
        "rounds": [_round(standing, screen) for standing in standings],
        "gain": {layer: sum(record.delta for record in kept if record.layer == layer) for layer in LAYERS},
    }


def _round(standing: Standing, screen: Screen) -> Json:
    record = standing.record
    changes = _changes(record.edits)
    allowed = [change for change in changes if screen.allows(change.node)]
    return {field: getattr(record, field) for field in (*_FIELDS, *_STORY)} | {
        "standing": standing.words,
        "stands": standing.stands,
        "merged": standing.is_merged,
        "changes": [_change(change) for change in allowed[:MAX_CHANGES]],
        "more": len(allowed[MAX_CHANGES:]),
        "withheld": len(changes) - len(allowed),
    }


def _changes(patch: Patch) -> list[Change]:
    """Read from the record, since a squash merge leaves no commit. Evidence comes in hundreds, so it goes last."""
    before = Ontology.of(edit.before for edit in patch if edit.before)
    after = Ontology.of(edit.after for edit in patch if edit.after)
    changes = []
    for action, earlier, later, fields in node_changes(before, after):
        if node := later or earlier:
            was = earlier.id if earlier and action == "renamed" else ""
            changes.append(Change(action, node, fields, concept="", was=was))
    return sorted(changes, key=lambda change: isinstance(change.node, Evidence))


def _change(change: Change) -> Json:
    kept = {name: sides for name, sides in change.fields.items() if name not in _VALUES}
    term = getattr(change.node, "term", change.node.id)
    gist = next(filter(None, (getattr(change.node, name, "") for name in _GISTS)), "")
    return without_empty(
        heading=heading(change),
        gist=gist,
        sql=getattr(change.node, "filter", ""),
        lines=replace(change, fields=kept).lines,
        node=term,
    )
