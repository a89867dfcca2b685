"""Which of several dimensions with one name a metric is grouped by."""

from support import probed

from evo import Tools

SCRIPT = """
CREATE TABLE accounts (id INTEGER PRIMARY KEY, region TEXT, tier TEXT);
CREATE TABLE reps (id INTEGER PRIMARY KEY, tier TEXT);
CREATE TABLE offices (code TEXT PRIMARY KEY, region TEXT, tier TEXT);
CREATE TABLE raw_logins (id INTEGER PRIMARY KEY, account_id INTEGER REFERENCES accounts, region TEXT, tier TEXT);
CREATE TABLE bills (id INTEGER PRIMARY KEY, account_id INTEGER REFERENCES accounts, rep_id INTEGER REFERENCES reps);
INSERT INTO accounts VALUES (1, 'EU', 'gold');
INSERT INTO reps VALUES (1, 'senior');
INSERT INTO offices VALUES ('x', 'north', 'main');
INSERT INTO raw_logins VALUES (1, 1, 'eu-west', 'free');
INSERT INTO bills VALUES (1, 1, 1), (2, 1, 1);"""


def test_those_out_of_reach_and_those_of_an_early_layer_give_way(tmp_path):
    tools = Tools(probed(tmp_path, SCRIPT))
    assert tools.call("metric", {"metrics": ["bills"], "by": ["region"]}).data["rows"] == [["EU", 2]]
    refusal = tools.call("metric", {"metrics": ["bills"], "by": ["tier"]})
    assert refusal.is_error and "Use one of: db.accounts.tier, db.reps.tier." in refusal.text
