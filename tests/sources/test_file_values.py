"""No two identifiers become one, and no value is given a type that it may not have."""

import json
from datetime import date
from decimal import Decimal

import pytest
from flat_files import opened, saved

from evo.sources.protocol import FileSettings

AS_WRITTEN = None
COLUMNS = {
    "version": (["1.1", "1.10", "1.2"], AS_WRITTEN),
    "app": (["1.1", "1.10", "2"], AS_WRITTEN),
    "lib": (["1.9", "1.10", "1.11"], AS_WRITTEN),
    "build": (["2024.1.2", "2024.01.02", "2024.3.4"], AS_WRITTEN),
    "diagnosis": (["250.0", "250.00", "401.9"], AS_WRITTEN),
    "sort_code": (["20-11-15", "40-12-05", "60-01-28"], AS_WRITTEN),
    "branch": (["20-11-15", "10-12-05", "09-01-28"], AS_WRITTEN),
    "zip": (["12345-6789", "54321", "02134-0001"], AS_WRITTEN),
    "phone": (["612 345 678", "612 345 679", "712 000 111"], AS_WRITTEN),
    "part": (["1E5", "10E4", "100000"], AS_WRITTEN),
    "hash": (["1e5", "10e4", "100000"], AS_WRITTEN),
    "dial_code": (["+44", "44", "+1"], AS_WRITTEN),
    "card": (["73100000000000000041", "73100000000000000042", "1"], AS_WRITTEN),
    "hired": (["13/02/65", "25/12/58", "01/03/99"], AS_WRITTEN),
    "born": (["13/02/65", "25/12/58", "01/03/99"], [date(1965, 2, 13), date(1958, 12, 25), date(1999, 3, 1)]),
    "maturity": (["13/02/70", "25/12/58", "01/03/30"], [date(2070, 2, 13), date(2058, 12, 25), date(2030, 3, 1)]),
    "Buchungstag": (["13.02.24", "25.12.23", "01.03.99"], [date(2024, 2, 13), date(2023, 12, 25), date(1999, 3, 1)]),
    "seen": (["13.02.1924", "25.12.1850", "1.3.2099"], [date(1924, 2, 13), date(1850, 12, 25), date(2099, 3, 1)]),
    "amount": (["5", "5.00", "5.10"], [5.0, 5.0, 5.1]),
    "price": (["1.1", "1.10", "2"], [1.1, 1.1, 2.0]),
    "x": (["5", "5.00", "2.50"], [5.0, 5.0, 2.5]),
    "user_id": (["1.0", "2.0", "7.0"], [1.0, 2.0, 7.0]),
    "float": (["0.30000000000000004", "0.10000000000000001", "1.5"], [0.1 + 0.2, 0.1, 1.5]),
    "wei": (["0.1234567890123456789", "12345678901234567.89", "1"], Decimal),
}


def test_a_column_has_a_type_only_if_that_is_the_one_sensible_reading(tmp_path):
    lines = [COLUMNS, *zip(*(values for values, _ in COLUMNS.values()))]
    source = opened(saved(tmp_path, "t.csv", "\n".join(map(",".join, lines))))
    found = dict(zip(COLUMNS, zip(*source.query("FROM t").rows), strict=True))
    for name, (values, expected) in COLUMNS.items():
        expected = list(map(Decimal, values)) if expected is Decimal else expected or values
        assert [(type(value), value) for value in found[name]] == [(type(value), value) for value in expected], name
    told = {notice.text.split("`")[1] for notice in source.notices()}
    assert told == {"app", "lib", "branch", "hash", "hired", "born", "maturity"}


def test_settings_settle_a_columns_type(tmp_path):
    settings = FileSettings(types={"a": "number", "B": "date", "d": "text"}, last_year=2070, date_order="dmy")
    content = "a,b,c,d\n1.1,20-11-15,13/02/65,1\n1.10,10-12-05,13/02/71,2\n"
    source = opened(saved(tmp_path, "t.csv", content), files={"*.csv": settings})
    assert source.query("FROM t").rows == [
        (1.1, date(2015, 11, 20), date(2065, 2, 13), "1"),
        (1.1, date(2005, 12, 10), date(1971, 2, 13), "2"),
    ]
    assert source.notices() == []


RECORD = (
    '{"serial": 7310000000000000004#, "u64": 1844674407370955161#, "i64": 900719925474099#3, '
    '"x": 1.2345678901234567e-05, '
    '"note": "a \\" 73100000000000000041", "day": "2024-02-0#", "sort": "20-11-1#", "version": 1.1ZERO, '
    '"in": {"rate": 0.1234567890123456789#, "all": [{"n": [1.5, 900719925474099#3]}]}}'
)


@pytest.mark.parametrize(
    ("name", "shape"), [("t.jsonl", "{}\n{}\n"), ("t.json", "[{}, {}]"), ("t.json", '{{"data": [{}, {}]}}')]
)
def test_json_keeps_every_digit(tmp_path, name, shape):
    records = (RECORD.replace("#", digit).replace("ZERO", zero) for digit, zero in (("1", "0"), ("2", "")))
    source = opened(saved(tmp_path, name, shape.format(*records)))
    query = "SELECT serial, u64, i64, x, note, day, sort, version, in_rate, in_all[1].n FROM t"
    first, second = source.query(query).rows
    assert first == (
        *("73100000000000000041", "18446744073709551611", 90071992547409913, 1.2345678901234567e-05),
        *('a " 73100000000000000041', date(2024, 2, 1), "20-11-11", "1.10", Decimal("0.12345678901234567891")),
        [Decimal("1.5"), Decimal(90071992547409913)],
    )
    assert second[7] == "1.1"


def test_long_numbers_in_a_bare_list_and_under_many_keys(tmp_path):
    long = 73100000000000000041
    assert opened(saved(tmp_path, "t.json", f"[{long}, 1]")).query("FROM t").rows == [(str(long),), ("1",)]
    keyed = [{"id": 1, "by": {f"k{n}": long + n for n in range(300)}}]
    assert opened(saved(tmp_path, "u.json", json.dumps(keyed))).value("SELECT \"by\"['k1'] FROM u") == str(long + 1)
