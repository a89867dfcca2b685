import pytest
from support import evo, probed, run, write

SCRIPT = """
CREATE TABLE bands (id INTEGER PRIMARY KEY, genre TEXT, hall INTEGER);
INSERT INTO bands VALUES (1, 'Polka', 1), (2, 'Ska', 2);
CREATE TABLE venues (code INTEGER, seats INTEGER);
INSERT INTO venues VALUES (7, 10), (7, 20);
"""
JOINED = "SELECT seats FROM bands JOIN venues ON hall = code"
QUESTIONS = [
    {"id": "whole", "question": "How many bands are Ska?", "sql": "SELECT COUNT(*) FROM bands WHERE genre = 'Ska'"},
    {"id": "word", "question": "List the genre of each combo.", "sql": "SELECT genre FROM bands"},
    {"id": "both", "question": "Show the seats of all combos.", "sql": JOINED},
    {"id": "none", "question": "Why the applause?"},
]
HELD_OUT = {"id": "held", "question": "Which genre has groupies?", "sql": "SELECT genre FROM bands ", "split": "gate"}


def test_coverage_counts_terms_columns_and_joins_and_ranks_the_gaps(tmp_path):
    folder = probed(tmp_path, SCRIPT, [*(q | {"split": "build"} for q in QUESTIONS), HELD_OUT])
    found = evo(folder, "show", "coverage")
    counts = {q["id"]: (q["covered"], q["needed"]) for q in found["questions"]}
    assert counts == {"whole": (3, 3), "word": (2, 3), "both": (4, 6), "none": (0, 1), "held": (2, 3)}
    assert (found["any"], found["mean"], found["full"]) == pytest.approx((0.8, 0.6, 0.2))
    assert [(gap["name"], gap["questions"], gap["completes"]) for gap in found["gaps"]] == [
        ("combo", ["word", "both"], 1),
        ("applause", ["none"], 1),
        ("db: bands.hall = venues.code", ["both"], 0),
    ]
    shown = run(folder, "show", "coverage").out
    assert "any 80%, mean 60%, full 20%" in shown and "groupies" not in shown + str(found)

    write(folder, "ontology/content/mine.yaml", "terms:\n  - {id: combo, kind: concept, name: Combo}\n")
    assert evo(folder, "show", "coverage")["full"] == 0.4
    assert evo(folder, "show", "coverage", "--rev", "HEAD") == found


def test_without_questions_it_says_how_to_add_some(tmp_path):
    done = run(probed(tmp_path, SCRIPT), "show", "coverage")
    assert done.code == 0 and "--workload" in done.out
