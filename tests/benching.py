"""Small benchmarks in each published layout, and a scripted model that plays every part in them."""

import json
import re

from scripted_model import Call
from support import database, write

COLUMNS = {"turnover": "c3", "freight": "c5"}
_ROWS = ",".join(str(tuple(row * (column + 2) % 97 for column in range(8))) for row in range(30))
SCRIPT = f"CREATE TABLE f ({','.join(f'c{n} INTEGER' for n in range(8))}); INSERT INTO f VALUES {_ROWS}"
# Each question has a number of its own, by which it can be found in a request.
QUESTIONS = [
    {"question": f"What is the total {word} over -{n}?", "sql": f"SELECT SUM({column}) FROM f WHERE {column} > -{n}"}
    for start, (word, column) in zip((7100, 7200), COLUMNS.items())
    for n in range(start, start + 6)
]


def text_to_sql(folder, databases="dev_databases", key="SQL"):
    (folder / databases / "db").mkdir(parents=True)
    database(folder / databases / "db" / "db.sqlite", SCRIPT)
    rows = [{"db_id": "db", "question": q["question"], key: q["sql"], "evidence": "An oracle."} for q in QUESTIONS]
    write(folder, "dev.json", json.dumps(rows))
    return folder


def insightbench(folder):
    for n in range(4):
        write(folder, f"data/notebooks/csvs/{n // 2}.csv", f"category,hours\nhardware,{n // 2 + 9}\nnetwork,2\n")
        flag = {
            "dataset_csv_path": f"data/notebooks/csvs/{n // 2}.csv",
            "metadata": {"goal": "Find what is slow."},
            "insights": ["hardware takes longest", "network is quick", ""],
            "summary": "hardware is slow",
        }
        write(folder, f"data/notebooks/flag-{n}.json", json.dumps(flag))
    return folder


def ddr(folder):
    pairs = [{"question": "Did sales grow?", "answer": "Sales grew."}, {"question": "Debt?", "answer": "Debt fell."}]
    entities = [{"entity_id": 9100 + n, "qa_pairs": pairs} for n in range(6)]
    write(folder, "data/10k/qa.json", json.dumps({"results": entities}))
    database(folder / "data/10k/filings.db", SCRIPT)
    return folder


def cq4oe(folder):
    gold = [
        {"id": "1", "question": "Which wines are bottled?", "classes": ["Wine"], "properties": ["bottled"]},
        {"id": "2", "question": "Which grape is it?", "classes": ["Grape", "Zebra"], "properties": []},
    ]
    write(folder, "CQ2Term/00_gold_standard/wine/cq_to_terms_wine.json", json.dumps(gold))
    return folder


def answering(request):
    """It knows a word's column only where a pasted text or a tool's reply has told it."""
    word, bound = re.search(r"total (\w+) over (-\d+)", request.prompt).groups()
    if not request.results:
        resolve = Call("resolve", {"ids": ["db.f"], "context": request.prompt})
        return resolve if "resolve" in request.tools else Call("list_tables", {})
    told = f"SUM({COLUMNS[word]})" in request.text or f"{word} is {COLUMNS[word]}" in request.text
    column = COLUMNS[word] if told else "c0"
    return Call("answer", {"text": "Done.", "sql": f"SELECT SUM({column}) FROM f WHERE {column} > {bound}"})


def playing(answer=answering, **replies):
    """A script for every request of a run. `replies` holds functions of the request, by the tool that it asks for."""
    advice = "turnover is c3, and freight is c5."
    usual = {
        "propose": lambda request: {},
        "diagnose": lambda request: {"signatures": [{"name": "column", "symptom": "A wrong column.", "questions": []}]},
        "attribute": lambda request: {"layer": "tools", "hypothesis": "Naming the columns will help."},
        "patch": lambda request: (
            {"descriptions": [{"id": "manifest", "text": advice}]} if "descriptions" in str(request.tools) else {}
        ),
        "rewrite": lambda request: {"text": advice},
    } | replies

    def script(request):
        asked = next((tool for tool in usual if tool in request.tools), None)
        return answer(request) if "answer" in request.tools else Call(asked, usual[asked](request))

    return script
