import io
from pathlib import Path

import openpyxl
import pytest

from evo.errors import EvoError
from evo.workspace.workload import read_questions

FIRST = 'Revenue in Zürich, by month?,"SELECT month, SUM(amt)\nFROM t"\n'.replace(
    "Revenue in Zürich, by month?", '"Revenue in Zürich, by month?"'
)
CLEAN = f"question,sql\n{FIRST}List the shops,\n"
EXPECTED = [("Revenue in Zürich, by month?", "SELECT month, SUM(amt)\nFROM t"), ("List the shops", "")]


def read(name, content):
    raw = content if isinstance(content, bytes) else content.encode()
    return [(question.question, question.sql) for question in read_questions(raw, Path(name), ["db"])]


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
        CLEAN.replace("question,sql", " Question , SQL").encode("cp1252"),
        'question\tsql\nRevenue in Zürich, by month?\t"SELECT month, SUM(amt)\nFROM t"\nList the shops\t\n'.encode(
            "utf-16"
        ),
        'question;sql\nRevenue in Zürich, by month?;"SELECT month, SUM(amt)\nFROM t"\nList the shops;\n',
        f"Our questions,draft\n,\n{CLEAN},\n",
        CLEAN.replace("List", "question,sql\nList"),
        CLEAN + "\nExported from the wiki\n",
        CLEAN.replace("shops,", "shops"),
    ],
)
def test_a_sheet_gives_the_same_questions_however_it_was_saved(content):
    assert read("q.csv", content) == EXPECTED


def test_the_sheet_with_a_question_column_is_taken_from_a_workbook():
    book, raw = openpyxl.Workbook(), io.BytesIO()
    book.active.append(["Read me first"])
    sheet = book.create_sheet()
    for row in (["Our questions"], ["Question", "SQL"], *EXPECTED):
        sheet.append(row)
    book.save(raw)
    assert read("q.xlsx", raw.getvalue()) == EXPECTED


def test_questions_alone_keep_their_commas():
    lines = "# Sales\nWho buys most, and where?\n\nWhat sells; what does not?\n"
    expected = [("Who buys most, and where?", ""), ("What sells; what does not?", "")]
    assert read("q.txt", lines) == read("q.csv", lines.replace("# Sales", "question")) == expected


def test_the_first_of_defogs_alternatives_is_taken_with_all_its_columns():
    query = "SELECT {a, b}, COUNT(*) FROM t WHERE c <> '{x};' GROUP BY {};SELECT 2"
    assert read("q.csv", f'db_name,question,query\ndb,Why?,"{query}"\n') == [
        ("Why?", "SELECT a, b, COUNT(*) FROM t WHERE c <> '{x};' GROUP BY a, b")
    ]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("text,sql\nWhy?,SELECT 1\n", "No column is headed `question`. The header reads: text"),
        ("question,sql\nWhy?,SELECT 1\nHow?,SELECT a, b FROM t\n", "q.csv:3: This row has 3 cells"),
    ],
)
def test_a_sheet_that_cannot_be_read_says_why(content, message):
    with pytest.raises(EvoError, match=message):
        read("q.csv", content)
