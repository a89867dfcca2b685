"""A correction holds at once for its giver, and reaches the team as a round."""

import shutil

import pytest
from ferry import OTHERS, SCRIPT, trips, workload
from support import commit, evo, git, probed, run, write

from evo import Tools
from evo.evolve.decision import Decision
from evo.evolve.gate import Gate

pytestmark = pytest.mark.slow

PEOPLE = """
CREATE TABLE crew (id INTEGER PRIMARY KEY, email TEXT, full_name TEXT, hours INTEGER);
INSERT INTO crew VALUES (1, 'one@example.org', 'First Sample', 5), (2, 'two@example.org', 'Second Sample', 7);
"""
HAUL = "SELECT {}SUM(fare) * 0.83 FROM trip WHERE src <> 9{}"
BOUNCED = "Bounced trips are those with lane W and a fee over 800."


@pytest.fixture(scope="module")
def evolved(tmp_path_factory):
    pairs = [*trips("src <> 9 AND pax >= 30", "packed"), *trips("src <> 9"), *OTHERS]
    folder = probed(tmp_path_factory.mktemp("first"), SCRIPT + PEOPLE, workload(pairs))
    evo(folder, "evolve", "--rounds", 1)
    git(folder, "merge", "-q", "evo/offline")
    return folder


@pytest.fixture
def folder(evolved, tmp_path, monkeypatch):
    monkeypatch.setattr("evo.evolve.proposers.offline.REMEDIES", ())
    return shutil.copytree(evolved, tmp_path / "work")


def correct(folder, question, correction="", user="one", **more):
    arguments = {"question": question, "correct": False, "correction": correction, **more}
    return Tools(folder, user=user).call("feedback", arguments)


def brief(folder, question, user="one"):
    return Tools(folder, user=user).call("browse", {"query": question}).text


def to_the_team(folder):
    done = run(folder, "evolve", "--live")
    assert done.code == 0, done.err
    git(folder, "merge", "-q", "evo/offline")
    return done.err


def book(folder):
    return {rule["text"]: rule for rule in evo(folder, "show", "rules")["rules"]}


def test_a_correction_comes_to_its_giver_on_its_subject_until_the_team_has_it(folder):
    correct(folder, "What is the haul of our trips?", HAUL.format("", ""))
    correct(folder, "How many bounced trips?", BOUNCED)
    assert "unreviewed" in brief(folder, "Haul by lane") and "0.83" in brief(folder, "Haul by lane")
    assert "unreviewed" not in brief(folder, "Mean pax of trips") + brief(folder, "Haul by lane", user="two")
    assert "Waiting: 2 corrections" in run(folder, "evolve").out

    to_the_team(folder)
    for user in ("one", "two"):
        replies = brief(folder, "Haul by lane", user) + brief(folder, "Bounced trips by ccy", user)
        assert (replies.count("0.83"), replies.count(BOUNCED), "unreviewed" in replies) == (1, 1, False)
    assert BOUNCED not in brief(folder, "Longest boat")
    assert evo(folder, "evolve", "--live")["rounds"] == []
    assert {finding["severity"] for finding in evo(folder, "check")["findings"]} <= {"info"}


def test_a_newer_correction_of_a_question_replaces_the_older(folder):
    correct(folder, "What is the haul?", HAUL.format("", ""))
    correct(folder, "what is the haul?", HAUL.format("", "").replace("0.83", "0.85"))
    to_the_team(folder)
    assert "0.85" in brief(folder, "Haul?", "two") and "0.83" not in git(folder, "log", "-p", "-m", "--all")


def test_sql_that_is_later_called_right_replaces_corrected_sql_but_not_words(folder):
    correct(folder, "What is the haul?", "```sql\n" + HAUL.format("", "") + "\n```")
    correct(folder, "How many bounced trips?", BOUNCED)
    assert "```" not in brief(folder, "Haul?")
    for question in ("What is the haul?", "How many bounced trips?"):
        Tools(folder, user="one").call("feedback", {"question": question, "correct": True, "sql": "SELECT 7 FROM trip"})
    texts = [entry["text"] for entry in evo(folder, "show", "memory", "--user", "one")["memory"]]
    assert texts == [BOUNCED, "SELECT 7 FROM trip"]


def test_a_question_in_the_first_person_stays_with_its_giver(folder):
    correct(folder, "What is my haul?", HAUL.format("", " AND lane = 'N'"))
    assert "0.83" in brief(folder, "My haul by ccy") and "0.83" not in brief(folder, "What is the haul?")
    assert evo(folder, "evolve", "--live")["rounds"] == []


@pytest.mark.parametrize("question", ["What is our keep?", "What is our return?"])
def test_a_correction_of_an_everyday_word_comes_back(folder, question):
    correct(folder, question, HAUL.format("", ""))
    assert "0.83" in brief(folder, question)


def test_of_two_meanings_for_a_new_word_the_second_is_a_draft(folder):
    correct(folder, "How many skerries?", "A skerry has under 5 on board.")
    correct(folder, "Count the skerries", "A skerry has under 9 on board.", user="two")
    assert to_the_team(folder).count("stays a draft") == 1
    reply = brief(folder, "Trips that are skerries", "three")
    assert "under 5" in reply and "under 9" not in reply


def test_another_answer_to_a_verified_question_is_a_finding(folder):
    correct(folder, "How many trips are there?", "SELECT COUNT(fee) FROM trip WHERE src <> 9")
    to_the_team(folder)
    assert [finding for finding in evo(folder, "show", "findings")["findings"] if "COUNT(fee)" in finding["statement"]]


def test_corrected_sql_is_mined_like_any_other(folder):
    for by in ("lane", "ccy", "boat_id"):
        correct(folder, f"Haul by {by}", HAUL.format(f"{by}, ", " GROUP BY 1"))
    to_the_team(folder)
    assert '"haul" on trip: SUM(fare) * 0.83 [3/3]' in book(folder)


@pytest.mark.parametrize(
    ("question", "correction", "rule"),
    [
        ("Total fee?", "SELECT SUM(fee) FROM trip", "Always filter trip"),
        ("Fee of packed trips?", "SELECT SUM(fee) FROM trip WHERE src <> 9 AND pax >= 25", '"packed"'),
        ("Fee of packed trips?", "Packed trips have 25 pax or more.", '"packed"'),
        ("Fee of packed trips?", "Packed trips have 30 pax or more, or lane N.", '"packed"'),
        ("Packed trips?", "They must also be paid.", '"packed"'),
        ("Total fee?", "Keep the trips with src 9 in.", "Always filter trip"),
    ],
)
def test_one_that_contradicts_a_rule_is_a_draft_beside_that_rule(folder, question, correction, rule):
    correct(folder, question, correction)
    assert "stays a draft" in to_the_team(folder)
    (contradicted,) = (each for text, each in book(folder).items() if text.startswith(rule))
    assert [correction in remark for remark in contradicted["conflicts"]] == [True]
    assert correction not in brief(folder, question, "two") and correction in brief(folder, question)


def test_the_pull_request_shows_a_draft_beside_the_rule_that_it_contradicts(folder):
    correct(folder, "Total fee?", "Keep the trips with src 9 in.")
    evo(folder, "evolve", "--live")
    lines = run(folder, "pr").out.splitlines()
    (beneath,) = (lines[number + 1] for number, line in enumerate(lines) if line.startswith("- Always filter trip"))
    assert beneath.startswith("  - ") and "Keep the trips with src 9 in." in beneath


def test_words_go_on_the_column_that_they_name(folder):
    correct(folder, "Fee of packed trips?", "Note that the fee is in cents.")
    to_the_team(folder)
    assert "the fee is in cents" in brief(folder, "Mean fee by lane", "two")


def test_what_fails_or_is_personal_is_reported_and_the_rest_goes_on(folder):
    assert "fails" in correct(folder, "Total gain?", "SELECT SUM(gain) FROM trip").text
    correct(folder, "Hours of the mate?", "SELECT hours FROM crew WHERE email = 'one@example.org'")
    correct(folder, "Hours of the cook?", "The cook is two@example.org in crew.")
    correct(folder, "What is the haul?", HAUL.format("", ""))
    correct(folder, "Hours of the pilot?", "SELECT hours FROM crew WHERE email LIKE 'one@%'")
    correct(folder, "Hours of crew?", "Leave out Sample, Second: she has left.")
    correct(folder, "Hours in all?", "Ask the office on 07700 900047 for hours.")
    for junk in ("SELEC AVG(fee) FORM trip", "DELETE FROM trip"):
        assert "fails" in correct(folder, f"Fee, {len(junk)}?", junk).text
    assert "SUM(gain)" not in brief(folder, "Total gain?")
    assert to_the_team(folder).count("is left out") == 5
    history = git(folder, "log", "-p", "-m", "--all")
    assert "0.83" in history
    assert not [part for part in ("one@", "two@", "SUM(gain)", "Second", "900047", "FORM", "DELETE") if part in history]


def test_a_confirmed_loss_drops_only_the_correction_that_causes_it(folder, monkeypatch):
    def judge(self, parent, candidate, judge=Gate.judge, **options):
        if any(b"0.99" in raw for path, raw in candidate.files.items() if path.endswith("corrections.yaml")):
            return Decision("reject", "It loses.", 1, -1, (), (), 1, confirmed_loss=True)
        return judge(self, parent, candidate, **options)

    monkeypatch.setattr(Gate, "judge", judge)
    correct(folder, "What is the toll?", "SELECT SUM(fee) * 0.99 FROM trip WHERE src <> 9")
    correct(folder, "What is the haul?", HAUL.format("", ""))
    rounds = evo(folder, "evolve", "--live")["rounds"]
    assert [r["verdict"] for r in rounds if r["signature"] == "corrections"] == ["reject", "reject", "accept"]
    assert evo(folder, "evolve", "--live")["rounds"] == []


def test_a_round_of_corrections_outlasts_a_rebase_and_a_reviewers_deletion_stays(folder):
    correct(folder, "How many bounced trips?", BOUNCED)
    evo(folder, "evolve", "--live")
    write(folder, "ontology/content/ours.yaml", "terms: [{id: ours, kind: concept, name: Ours}]\n")
    commit(folder)
    evo(folder, "evolve")
    git(folder, "merge", "-q", "evo/offline")
    assert BOUNCED in brief(folder, "Bounced trips?", "two")
    git(folder, "rm", "-q", "ontology/content/db/corrections.yaml")
    commit(folder)
    assert evo(folder, "evolve", "--live")["rounds"] == []


METRIC = {"kind": "metric", "name": "skim", "table": "trip", "sql": "SUM(fee) / 7.0", "filter": "lane = 'N'"}


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"sql": "SUM(nope)"}, "fails"),
        ({"filter": "nope = 1"}, "fails"),
        ({"sql": "fee"}, "must aggregate"),
        ({"table": "trips"}, "no table"),
    ],
)
def test_an_unsound_proposal_goes_back_to_the_agent(folder, change, cause):
    reply = correct(folder, "Skim?", propose=METRIC | change)
    assert reply.is_error and cause in reply.text
    assert evo(folder, "show", "memory", "--user", "one")["memory"] == []


def test_a_proposal_with_no_gain_is_a_draft(folder):
    correct(folder, "Skim?", propose=METRIC)
    correct(folder, "Fuel?", propose={"kind": "rule", "name": "No empty fills.", "table": "fuel", "sql": "litres > 0"})
    assert "SUM(fee) / 7.0" in brief(folder, "Skim by ccy")
    to_the_team(folder)
    drafts = [text for text, rule in book(folder).items() if "An agent proposed it" in rule["doubt"]]
    assert len(drafts) == 2 and "SUM(fee) / 7.0, only where lane = 'N'" in drafts[1]
    assert run(folder, "metric", "skim").code == 2


def test_a_proposed_metric_that_the_gate_shows_to_help_is_served_with_its_filter(tmp_path):
    sql = "SELECT {}, SUM(fee) / 7.0 FROM trip WHERE lane = 'N' GROUP BY 1"
    pairs = [*((f"Skim by {by}", sql.format(by)) for by in ("ccy", "pax", "src", "boat_id")), *OTHERS]
    folder = probed(tmp_path, SCRIPT, [question | {"serve": False, "split": "build"} for question in workload(pairs)])
    correct(folder, "What is the skim?", propose=METRIC)
    evo(folder, "evolve", "--live", "--rounds", 1)
    git(folder, "merge", "-q", "evo/offline")
    expected = evo(folder, "sql", "SELECT SUM(fee) / 7.0 FROM trip WHERE lane = 'N'")["rows"]
    assert evo(folder, "metric", "skim")["rows"] == expected
