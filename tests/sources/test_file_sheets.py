import gzip
import io
import zipfile
from datetime import UTC, date, datetime

import openpyxl
import pytest
import xlwt
from flat_files import names, opened, saved
from support import database, evo, run

from evo.errors import UnreachableError

HEADER = "city,zip,day,amount\n"
BODY = "Zürich,08001,2024-02-13,1200.50\nMálaga,29001,2024-03-01,80.25\nTromsø,00150,2024-03-25,7.00\n"
CLEAN = HEADER + BODY
ROWS = [
    ("Zürich", "08001", date(2024, 2, 13), 1200.5),
    ("Málaga", "29001", date(2024, 3, 1), 80.25),
    ("Tromsø", "00150", date(2024, 3, 25), 7.0),
]
SAVED_AS = {
    "clean": CLEAN,
    "BOM": CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
    "old Mac lines": CLEAN.replace("\n", "\r"),
    "UTF-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "Windows-1252": CLEAN.encode("cp1252"),
    "German": "city;zip;day;amount\nZürich;08001;13.02.2024;1.200,50\nMálaga;29001;01.03.2024;80,25\n"
    "Tromsø;00150;25.03.2024;7,00\n",
    "American": HEADER + 'Zürich,08001,2/13/24,"$1,200.50"\nMálaga,29001,3/1/24,$80.25\nTromsø,00150,3/25/24,$7.00\n',
    "declared delimiter": "sep=|\n" + CLEAN.replace(",", "|"),
    "spaces": CLEAN.replace(",", " , "),
    "padded title": "Sales report,,,\n,,,\n" + CLEAN,
    "bare title": "Sales, by city\nExported today\n\n" + CLEAN,
    "facts above": "Report,Sales,2024\n\n" + CLEAN,
    "empty rows": CLEAN.replace("\n", "\n\n,,,\n"),
    "empty columns": "".join(f",{line},,\n" for line in CLEAN.splitlines()),
    "note": CLEAN + "\nExported from the shop\n",
    "padded note": CLEAN + "Exported from the shop,,,\n",
    "note with a comma": CLEAN + "\nSource: the shop, in euros\n",
    "total and note": CLEAN + "Total,,,1287.75\n\n(3 rows affected)\n",
    "units": HEADER + ",,,(EUR)\n" + BODY,
    "fenced": f"```csv\n{CLEAN}```\n",
    "repeated header": CLEAN.replace("Tromsø", HEADER + "Tromsø"),
}


def read(tmp_path, content, name="t.csv", **settings):
    return opened(saved(tmp_path, name, content), **settings).query("SELECT * FROM t")


@pytest.mark.parametrize("how", SAVED_AS)
def test_every_way_of_saving_gives_the_clean_table(tmp_path, how):
    result = read(tmp_path, SAVED_AS[how])
    assert (result.columns, result.rows) == (("city", "zip", "day", "amount"), ROWS)


COLUMNS = [
    (["1", "-2", "NA", ""], [1, -2, None, None]),
    (["NA", "NO", "F"], ["NA", "NO", "F"]),
    (["TRUE", "false"], [True, False]),
    (["+4930123456", "+4930123457"], ["+4930123456", "+4930123457"]),
    (["12345678901234567890123", "1"], ["12345678901234567890123", "1"]),
    (["2033735037361704962", "1"], [2033735037361704962, 1]),
    (["1,234,567", "12"], [1234567, 12]),
    (["1'234.50", "1 000"], [1234.5, 1000.0]),
    (["999.5", "1e3"], [999.5, 1000.0]),
    (["(1.50)", "−2", "3-", "1e-05"], [-1.5, -2.0, -3.0, 0.00001]),
    (["1.5", "-Infinity"], [1.5, float("-inf")]),
    (["12.3%", "7 %"], [0.123, 0.07]),
    (["$1.00", "€2.00"], ["$1.00", "€2.00"]),
    (["1.234", "5.678"], [1.234, 5.678]),
    (["1.2.10", "1.3.11"], ["1.2.10", "1.3.11"]),
    (["2024-02-30", "2024-02-01"], ["2024-02-30", "2024-02-01"]),
    (["1 Feb 2024", "02-MAR-24", "3rd April 2024"], [date(2024, 2, 1), date(2024, 3, 2), date(2024, 4, 3)]),
    (["Feb 1, 2024"], [date(2024, 2, 1)]),
    (["2024/2/1", "2024年3月2日"], [date(2024, 2, 1), date(2024, 3, 2)]),
    (["01.02.2024"], [date(2024, 2, 1)]),
    (["2/13/2024 1:05 PM", "2/14/2024"], [datetime(2024, 2, 13, 13, 5), datetime(2024, 2, 14)]),
    (["2024-02-01T10:00:00+02:00"], [datetime(2024, 2, 1, 8, tzinfo=UTC)]),
]


def test_each_column_takes_the_type_that_fits_all_its_values(tmp_path):
    lines = [[f"c{n}" for n in range(len(COLUMNS))]]
    lines += [[f'"{values[row % len(values)]}"' for values, _ in COLUMNS] for row in range(4)]
    rows = read(tmp_path, "\n".join(map(",".join, lines))).rows
    for column, (_, expected) in zip(zip(*rows), COLUMNS, strict=True):
        assert [(type(v), v) for v in column[: len(expected)]] == [(type(v), v) for v in expected]


def test_a_late_value_decides_the_type_and_the_encoding(tmp_path):
    content = "code,amount,city\n" + "11111,1,a town with a long name\n" * 40_000 + "02134,1.5,Zürich\n"
    source = opened(saved(tmp_path, "t.csv", content.encode("cp1252")))
    assert source.query("SELECT MIN(code), SUM(amount), MIN(city) FROM t").rows == [("02134", 40001.5, "Zürich")]


@pytest.mark.parametrize(
    ("content", "columns", "rows"),
    [
        ("id,a\n1,x\n2,\n", ("id", "a"), [(1, "x"), (2, None)]),
        (
            "who,a\nNew York,x\nOslo,\nLos Angeles,\n",
            ("who", "a"),
            [("New York", "x"), ("Oslo", None), ("Los Angeles", None)],
        ),
        ("firm,land\nShell,UK\nTotal,France\n", ("firm", "land"), [("Shell", "UK"), ("Total", "France")]),
        (",a,A\n0,x,y\n", ("column_1", "a", "A_2"), [(0, "x", "y")]),
        ("1,x\n2,y\n", ("column_1", "column_2"), [(1, "x"), (2, "y")]),
        ("land,2023,2024\nx,1,2\n", ("land", "2023", "2024"), [("x", 1, 2)]),
        ("amount\n1,5\n2,5\n", ("amount",), [(1.5,), (2.5,)]),
        ("tags\na|b\nc\nd\n", ("tags",), [("a|b",), ("c",), ("d",)]),
        ('a,b\n"x\n""y""",5" disk\n', ("a", "b"), [('x\n"y"', '5" disk')]),
        ("a,b\n", ("a", "b"), []),
    ],
)
def test_data_is_not_taken_for_a_title_or_a_note(tmp_path, content, columns, rows):
    result = read(tmp_path, content)
    assert (result.columns, result.rows) == (columns, rows)


@pytest.mark.parametrize(
    ("content", "setting", "value"),
    [
        ("a,b\n01/02/2024,x\n", {"date_order": "mdy"}, date(2024, 1, 2)),
        ("a,b\n01/02/2024,x\n", {"date_order": "dmy"}, date(2024, 2, 1)),
        ("a;b\n1.234;x\n", {"decimal": ","}, 1234),
        ("a;b\n1.234;x\n", {"decimal": "."}, 1.234),
    ],
)
def test_an_ambiguous_value_names_its_line_and_the_setting_that_settles_it(tmp_path, content, setting, value):
    with pytest.raises(UnreachableError, match=rf"t.csv:2: .* `a` is ambiguous.*evo.yaml, set `{next(iter(setting))}"):
        read(tmp_path, content)
    assert read(tmp_path, content, **setting).rows == [(value, "x")]


STACKED = {
    "narrower": (CLEAN + "\nregion,rate\nNorth,0.2\nSouth,0.1\n", 6),
    "as wide, under a title": (CLEAN + ",,,\nReturns,,,\nwho,why,when,sum\nShop,late,2024-04-01,5\n", 7),
    "wider and longer": ("land,rate\n" + "DE,19\n" * 15 + "\n" + CLEAN + BODY * 9, 18),
    "only text": (CLEAN + "\ncode,meaning,,\nP,paid,,\nX,cancelled,,\n", 6),
    "far down": (HEADER + BODY * 100 + "\nregion,2023,2024\nNorth,1,2\n", 303),
}


@pytest.mark.parametrize("how", STACKED)
def test_a_second_table_in_a_sheet_is_refused_with_its_line(tmp_path, how):
    content, line = STACKED[how]
    with pytest.raises(UnreachableError, match=f"t.csv:{line}: A second table"):
        read(tmp_path, content)


@pytest.mark.parametrize(
    ("content", "count"),
    [
        (CLEAN + "\n" + CLEAN, 6),
        (CLEAN + "\n" + BODY, 6),
        ("Account,Current\nOpened,2020-01-01\nCurrency,EUR\n\n" + CLEAN, 3),
        ("who,n\na,1\nb,none\n\nc,none\nd,2\ne,3\n", 5),
        ("question,answer\nHow many?,3\n\nWhich city bought the most?,Oslo\nHow much?,7\nWhen?,2024-02-13\n", 4),
        ("term,meaning\na,b\n\nc,d\ne,f\ng,h\n", 4),
    ],
)
def test_a_gap_alone_makes_no_second_table(tmp_path, content, count):
    assert len(read(tmp_path, content).rows) == count


def test_excels_day_counts_are_dates_only_under_a_dates_name(tmp_path):
    content = "order_date,createdDate,paid_at,date_key,year_to_date,day\n45335,45335,45335.75,45335,45335,13\n"
    day = date(2024, 2, 13)
    assert read(tmp_path, content).rows == [(day, day, datetime(2024, 2, 13, 18), 45335, 45335, 13)]


def test_a_short_file_in_utf_8_is_never_taken_for_windows_1252(tmp_path):
    assert read(tmp_path, "city;n\nTromsø;1\n€5;2\n").rows == [("Tromsø", 1), ("€5", 2)]


def test_init_says_how_to_add_the_databases_that_a_folder_leaves_out(tmp_path):
    database(tmp_path / "my shop.sqlite", "CREATE TABLE t (id)")
    assert "evo init 'my shop.sqlite'" in evo(tmp_path, "init", ".", code=2)["error"]
    saved(tmp_path, "sales.csv", CLEAN)
    created = evo(tmp_path, "init", ".")
    assert created["sources"][0]["tables"] == 1 and "evo init 'my shop.sqlite'" in created["notes"][0]


def test_other_columns_settle_what_one_leaves_open(tmp_path):
    rows = read(tmp_path, "a;b;c;d\n1.234;2,5;01/02/2024;13/02/2024\n").rows
    assert rows == [(1234, 2.5, date(2024, 2, 1), date(2024, 2, 13))]


def test_init_leaves_an_evo_yaml_to_put_the_setting_in(tmp_path):
    saved(tmp_path, "t.csv", "day,n\n01/02/2024,1\n")
    assert "ambiguous" in run(tmp_path, "init").err
    assert run(tmp_path, "probe").code == 2
    config = tmp_path / "evo.yaml"
    config.write_text(config.read_text().replace("    path: t.csv\n", "    path: t.csv\n    date_order: dmy\n"))
    assert evo(tmp_path, "sql", "SELECT day FROM t")["rows"] == [["2024-02-01"]]


def test_the_encoding_setting(tmp_path):
    assert read(tmp_path, "a\nŁódź\n".encode("cp1250"), encoding="cp1250").rows == [("Łódź",)]
    for wrong in ("utf-8", "no-such"):
        with pytest.raises(UnreachableError, match="Set `encoding`"):
            read(tmp_path, "a\nŁódź\n".encode("cp1250"), encoding=wrong)
    with pytest.raises(UnreachableError, match=r"unknown\. Set `encoding` under the source `s` in evo\.yaml"):
        read(tmp_path, "a\nŤ\n".encode("cp1250"))


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("t.csv", "", "empty"),
        ("t.csv", "a,b\n1,2\n3,4,5\n6,7\n", "t.csv:3: This row has 3 cells"),
        ("t.csv", 'a,b\n1,2\n3,"x\n4,y\n', "t.csv:3: .* never closes"),
        ("t.csv", "a,b\nx,y\nx,y,z\nq,1\n", "t.csv:3: This row has 3 cells"),
        ("t.xlsx", "not a workbook", "as a workbook"),
        ("t.parquet", "not Parquet", "Cannot read it"),
        ("t.csv.gz", "not gzip", "Cannot read it"),
        ("t.json", '[{"a": 1}, {"a"', "Broken JSON"),
        ("t.pdf", "not a PDF", "as PDF"),
        ("t.duckdb", "not DuckDB", "as DuckDB"),
        ("t.sqlite", "not SQLite" * 20, "as SQLite"),
        ("t.docx", "x", "not a kind of file"),
    ],
)
def test_a_broken_file_is_named_with_its_fault(tmp_path, name, content, message):
    with pytest.raises(UnreachableError, match=message) as raised:
        read(tmp_path, content, name)
    assert raised.value.file == str(tmp_path / name)


def test_nothing_beside_a_list_of_records_is_lost(tmp_path):
    source = opened(saved(tmp_path, "t.json", '{"page": 7, "data": [{"n": 1}]}'))
    assert source.query("SELECT n, page FROM t, t_header").rows == [(1, 7)]
    source = opened(saved(tmp_path, "u.json", '{"page": 7, "a": [{"n": 1}], "b": [{"n": 2}]}'))
    assert source.query("SELECT u_a.n, u_b.n, page FROM u, u_a, u_b").rows == [(1, 2, 7)]


def test_a_wide_sheet_keeps_its_rows_together(tmp_path):
    rows = [tuple(range(row, row + 120)) for row in range(3)]
    lines = [[f"c{n}" for n in range(120)], *(map(str, row) for row in rows)]
    assert read(tmp_path, "\n".join(map(",".join, lines))).rows == rows


def test_gzip(tmp_path):
    assert read(tmp_path, gzip.compress(CLEAN.encode()), "t.csv.gz").rows == ROWS


def test_each_visible_sheet_of_a_workbook_is_a_table(tmp_path):
    book = openpyxl.Workbook()
    for row in (["Sales report"], [], HEADER.strip().split(","), *ROWS, [], ["Exported from the shop"]):
        book.active.append(row)
    book.active.title = "Sales 2024"
    rates, draft = book.create_sheet("rates"), book.create_sheet("draft")
    for row in (["rate", "typed"], [1.234, "2,5"]):
        rates.append(row)
        draft.append(row)
    draft.sheet_state = "hidden"
    book.create_sheet("empty")
    book.create_sheet("about").append(["Exported from the shop"])
    book.save(saved(tmp_path, "data/book.xlsx", ""))
    source = opened(tmp_path / "data/book.xlsx")
    assert names(source) == ["Sales 2024", "rates"]
    assert source.query('SELECT * FROM "Sales 2024"').rows == ROWS
    assert source.query("SELECT * FROM rates").rows == [(1.234, 2.5)]
    assert names(opened(tmp_path / "data")) == ["book_Sales 2024", "book_rates"]


def test_an_open_document_sheet(tmp_path):
    def cell(value):
        if isinstance(value, str):
            return f'<table:table-cell office:value-type="string"><text:p>{value}</text:p></table:table-cell>'
        kind, attribute = ("float", "value") if isinstance(value, float) else ("date", "date-value")
        return f'<table:table-cell office:value-type="{kind}" office:{attribute}="{value}"/>'

    lines = (HEADER.strip().split(","), *ROWS)
    rows = "".join(f"<table:table-row>{''.join(map(cell, line))}</table:table-row>" for line in lines)
    with zipfile.ZipFile(raw := io.BytesIO(), "w") as book:
        book.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        book.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        book.writestr("content.xml", f'<table:table table:name="sales">{rows}</table:table>')
    assert read(tmp_path, raw.getvalue(), "t.ods").rows == ROWS


def test_an_excel_97_workbook(tmp_path):
    sheet = (book := xlwt.Workbook()).add_sheet("sales")
    for row, line in enumerate((HEADER.strip().split(","), *ROWS)):
        for column, value in enumerate(line):
            shown = "D-MMM-YY" if isinstance(value, date) else "General"
            sheet.write(row, column, value, xlwt.easyxf(num_format_str=shown))
    book.save(raw := io.BytesIO())
    assert read(tmp_path, raw.getvalue(), "t.xls").rows == ROWS


RECORD = '{"id": 1, "zip": "01234", "on": "01/02/2024", "buyer": {"at": {"city": "Málaga"}}, "items": [{"n": 2}]}'


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("t.jsonl", f"{RECORD}\n\n"),
        ("t.json", f"[{RECORD}]".encode("utf-8-sig")),
        ("t.json", f'{{"page": 1, "data": [{RECORD}]}}'.encode("utf-16")),
    ],
)
def test_nested_json_is_reachable(tmp_path, name, content):
    source = opened(saved(tmp_path, name, content))
    query = 'SELECT zip, "on", buyer_at_city, buyer.at.city, item.n FROM t, UNNEST(items) u(item)'
    assert source.query(query).rows == [("01234", "01/02/2024", "Málaga", "Málaga", 2)]
