"""The schema and tool layers that hold wherever a workspace says nothing."""

from evo.ontology.nodes import Description, Node, RelationType
from evo.ontology.weights import WEIGHTS

MANIFEST_LIMIT = 2000
DEFINITIONS_LIMIT = 6000

SETTINGS: dict[str, tuple[bool | float, str]] = WEIGHTS | {
    "resolve.examples": (3, "How many similar verified queries come along."),
    "resolve.values": (12, "How many of a column's codes are listed."),
    "resolve.evidence": (False, "Show each node's evidence in the text, and not only in the structured result."),
}
# Each check of SQL has a switch, which is on by default. The checks themselves are in evo/checks/rules/.
CHECK_PREFIX = "checks."


def default_setting(name: str) -> bool | float:
    return True if name.startswith(CHECK_PREFIX) else SETTINGS[name][0]


_RELATION_TYPES = (
    RelationType(id="association", description="The two belong together. With `join`, their tables join."),
    RelationType(id="hierarchy", description="`from` is a kind of `to`.", acyclic=True),
    RelationType(id="composition", description="`from` is a part of `to`.", acyclic=True),
    RelationType(id="equivalence", description="The two mean the same.", inverse="equivalence"),
    RelationType(id="derivation", description="`from` is computed from `to`.", acyclic=True),
)

_TEXTS = {
    "manifest": (
        "This server knows what the team's data means: its tables, joins, metrics, conventions and verified queries. "
        "For each question, first call browse with the whole question. Its reply is a brief from which you can write "
        "the SQL: follow its rules, and adapt its verified queries. Call resolve only for more on some term. Then run "
        "your SQL with run_sql, and heed its warnings. If browse calls a phrase ambiguous, ask which is meant."
    ),
    "browse": "Get the tables, joins, stored values, house rules and verified queries that a question needs. Call it "
    "first, with the whole question.",
    "resolve": "Get all that is known of some ids from browse, or of a table or table.column. Pass the question as "
    "context.",
    "run_sql": "Run one read-only query in the source's own dialect. Warnings point at SQL that runs but is likely "
    "wrong.",
    "metric": "Compute metrics by dimensions, with their required filters and without double counting. Prefer it to "
    "writing SQL for a known metric.",
    "explain": "Find which segments made a metric change between two periods, such as 2026-02 and 2026-03. "
    "`where` is like 'area = EU'.",
    "read": "Read a passage of a document, by an id from browse.",
    "feedback": "Record how a question ended, once the user has said whether the answer is right. "
    "Give their correction, if any. It may also propose a metric or a rule for the team.",
    "remember": "Keep a lasting fact about this user alone, such as their region or what they mean by a word.",
}

DEFAULTS: tuple[Node, ...] = (*_RELATION_TYPES, *(Description(id=name, text=text) for name, text in _TEXTS.items()))
