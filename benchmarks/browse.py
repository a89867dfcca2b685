"""Browse at 10,000 columns with 1,000 verified queries, beside one rank-bm25 query over the columns' names.

Exits 1 if the median browse takes over half as long as that query.
"""

import json
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from statistics import median

from probe import EVO, cost
from rank_bm25 import BM25Okapi
from scale import inputs

from evo import Tools
from evo.ontology.nodes import Mapping
from evo.workspace.workspace import Workspace

COLUMNS, QUESTIONS, TIMED = 10_000, 1800, 200


def milliseconds(call: Callable[[str], object], questions: list[str]) -> float:
    times = []
    for question in questions:
        started = time.perf_counter()
        call(question)
        times.append(time.perf_counter() - started)
    return median(times) * 1000


with tempfile.TemporaryDirectory() as scratch:
    folder = Path(scratch)
    cost(folder, EVO, "init", *inputs(folder, COLUMNS, QUESTIONS))
    cost(folder, EVO, "probe", "--commit")
    cost(folder, EVO, "evolve", "--rounds", "1")
    asked = [entry["question"] for entry in json.loads((folder / "questions.json").read_text())[:TIMED]]
    mappings = Workspace(folder).at().ontology.all(Mapping).values()
    plain = BM25Okapi([[mapping.table, *mapping.column.split("_")] for mapping in mappings if mapping.column])
    rival = milliseconds(lambda question: plain.get_scores(question.split()), asked)
    tools = Tools(folder, rev="evo/offline")
    ours = milliseconds(lambda question: tools.call("browse", {"query": question}), asked)
print(f"{COLUMNS:,} columns: a browse takes {ours:.1f} ms, and a rank-bm25 query {rival:.1f} ms")
sys.exit(ours > rival / 2)
