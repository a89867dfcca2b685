"""Contact details and account numbers in questions stay out of what evo publishes."""

import json

import pytest
from probing import SHOP
from support import evo, git, probed, run

from evo.evolve.branch import Branch
from evo.privacy.masking import masked
from evo.workspace.ledger import Record
from evo.workspace.workspace import Workspace


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Orders of q.vexley+shop@mail.example.invalid?", "Orders of [e-mail]?"),
        ("email IN ('a@example.invalid','o''neil@例え.jp')", "email IN ('[e-mail]','[e-mail]')"),
        ("Call +49 (30) 5550-1234, (555) 010-4477 or 020 7946 0958.", "Call [phone], [phone] or [phone]."),
        ("phone = '5550104477'", "phone = '[number]'"),
        ("to DE89 3704 0044 0532 0130 00 last week", "to [IBAN] last week"),
        ("iban = 'GB29NWBK60161331926819'", "iban = '[IBAN]'"),
        ("4111 1111 1111 1111, 378282246310005 and 078-05-1120", "[card], [card] and [number]"),
    ],
)
def test_what_is_masked(text, expected):
    assert masked(text) == expected


@pytest.mark.parametrize(
    "text",
    [
        "total > 1000000000 AND ts < 1700000000000 AND x+100000000 > 0.00000001234",
        "placed BETWEEN '2024-01-01 00:00:00+0100' AND '2024-12-31'",
        "FY24 2021 2022",
        "events_20240301..20240330 in 2021 2022 2023 2024",
        "email LIKE '%@example.invalid'",
        "postgresql://reader@db.example.invalid:5432/shop",
        "ab12345678901234cdef5678",
    ],
)
def test_what_is_left(text):
    assert masked(text) == text


def test_neither_a_pull_request_nor_the_page_holds_an_address(tmp_path):
    questions = [
        {
            "question": f"How many orders has zed{n}.quorn@wexmail.invalid, on +49 30 5550 123{n}, made as a whale?",
            "sql": f"SELECT COUNT(*) + {n} FROM customers WHERE email = 'zed{n}.quorn@wexmail.invalid'",
            "split": split,
        }
        for n, split in enumerate(["build"] * 6 + ["gate", "test"] * 2)
    ]
    questions.append({"question": "Is ida.quorn@wexmail.invalid a minnow?", "split": "build"})
    folder = probed(tmp_path, SHOP, questions)
    evo(folder, "evolve", "--rounds", "1")
    outputs = [evo(folder, "pr")["body"], run(folder, "diff", "HEAD", "evo/offline", "--format", "markdown").out]
    git(folder, "merge", "-q", "evo/offline")
    evo(folder, "report", tmp_path / "page.html")
    for text in (*outputs, (tmp_path / "page.html").read_text()):
        assert "[e-mail]" in text and not [part for part in ("quorn", "wexmail", "5550") if part in text]


def test_the_words_of_a_round_are_masked_in_its_record_and_its_commits(tmp_path):
    folder = probed(tmp_path, SHOP)
    head, said = git(folder, "rev-parse", "HEAD"), "Nothing says who the sender zed.quorn@wexmail.invalid is."
    branch = Branch(Workspace(folder), "offline", head, head)
    words = dict.fromkeys(("symptom", "hypothesis", "reason"), said)
    record = Record(
        round=1, backbone="offline", proposer="offline", layer="content", signature="s", verdict="reject", **words
    )
    branch.add(record, None)
    assert "quorn" not in git(folder, "log", "-p", "-m", branch.tip)
    assert "[e-mail]" in json.loads(git(folder, "show", f"{branch.tip}:{record.path}"))["symptom"]
