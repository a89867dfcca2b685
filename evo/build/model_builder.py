"""`evo probe --model`: a model proposes concepts and definitions a few tables at a time, and the data has the say."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial
from math import ceil
from typing import Any

from evo.agents.backbone import Adviser
from evo.agents.prompts import render
from evo.agents.registry import Models
from evo.build.admit import OUTRANKED, Admitted, admit
from evo.build.model_patch import backed, edits_schema, read_nodes
from evo.build.outline import outline
from evo.errors import EvoError
from evo.ontology.names import Table
from evo.ontology.nodes import RULE_KINDS, Constraint, Evidence, Node
from evo.ontology.patch import Edit, Patch, with_fields
from evo.tools.served import Served

BATCH_TABLES, BATCH_COLUMNS, BATCH_QUESTIONS = 6, 120, 60


def fewest_batches(tables: int, columns: int) -> int:
    return min(tables, max(ceil(tables / BATCH_TABLES), ceil(columns / BATCH_COLUMNS)))


def batches(served: Served, tables: Iterable[Table]) -> Iterator[list[Table]]:
    batch: list[Table] = []
    width = 0
    for table in sorted(served.graph.table_terms.keys() & tables):
        columns = len(served.graph.catalog(table.source).columns.get(table, ()))
        if batch and (len(batch) == BATCH_TABLES or width + columns > BATCH_COLUMNS or batch[0].source != table.source):
            yield batch
            batch, width = [], 0
        batch, width = [*batch, table], width + columns
    yield from [batch] if batch else []


def describe(
    served: Served, models: Models, model: str, groups: list[list[Table]], report: Callable[[str], None]
) -> Admitted:
    """Written with a round's rank, so that a later probe with no model leaves it standing."""
    patches, refused = [], []
    with models.in_parallel(partial(_ask, served, models.adviser(model)), groups) as replies:
        for number in range(1, len(groups) + 1):
            report(f"Asking {model}: batch {number} of {len(groups)}")
            patch, faults = next(replies)
            patches.append(patch)
            refused += faults
    whole = admit(served.revision, Patch.join(reversed(patches)), "round", served.sources)
    return replace(whole, refused=[entry for entry in (*refused, *whole.refused) if entry[1] != OUTRANKED])


def _ask(served: Served, adviser: Adviser, tables: list[Table]) -> tuple[Patch, list[tuple[str, str]]]:
    """What the data confirms of the last reply, and what it refuses."""
    attempts = [(Patch(), [(tables[0].id, "The model gave no usable reply for the batch that starts with it.")])]

    def accept(data: Any) -> None:
        patch = backed([_as_suggestion(node) for node in read_nodes(data, served.revision.ontology)], served)
        admitted = admit(served.revision, Patch(tuple(map(_filling_only, patch))), "round", served.sources)
        attempts.append((admitted.patch, admitted.refused))
        if faults := [f"`{id}`: {why}" for id, why in admitted.refused if why != OUTRANKED]:
            raise EvoError("\n".join(faults[:20]), "Send the whole reply again, with these mended or left out.")

    source, text = tables[0].source, outline(served, tables, probed_only=True)
    prompt = render(
        "build",
        source=source,
        dialect=served.sources.dialect(source),
        tables=text,
        questions=_questions(served, source, text),
    )
    adviser.request(prompt, "propose", edits_schema("content"), accept)
    return attempts[-1]


def _questions(served: Served, source: str, tables: str) -> list[str]:
    """The text of `build` questions, and never their answers. Those that share words with the tables come first."""
    known = set(re.findall(r"[^\W_]{3,}", tables.lower()))
    asked = [q.question for q in served.revision.split("build") if q.source in ("", source)]
    return sorted(asked, key=lambda text: -len(known.intersection(re.findall(r"\w+", text.lower()))))[:BATCH_QUESTIONS]


def _as_suggestion(node: Node) -> Node:
    if isinstance(node, Evidence) and node.kind == "example":
        raise EvoError(f"`{node.id}` is an example, and those come from accepted SQL alone.", "Leave it out.")
    is_rule = isinstance(node, Constraint) and node.kind in RULE_KINDS
    return replace(node, status="draft") if is_rule else node


def _filling_only(edit: Edit) -> Edit:
    """What is there stays, so that asking again changes nothing that a round or a person has settled."""
    if edit.before is None:
        return edit
    return replace(
        edit,
        after=with_fields(
            edit.before, {n: new for n, (old, new) in edit.fields.items() if old is None and n != "status"}
        ),
    )
