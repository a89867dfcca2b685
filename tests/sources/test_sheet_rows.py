"""Which rows of a sheet are its header, its data, its totals and its notes."""

from pathlib import Path

import pytest
from flat_files import opened, saved

from evo.sources.protocol import FileSettings
from evo.sources.sheets.options import SheetOptions
from evo.sources.sheets.sheet import Sheet
from evo.sources.tabular import delimited_rows

YEARS = "2020,10.5\n2021,11.5\n2022,12.5\n"
DAYS = "2024-01-01,10\n2024-01-02,20\n2024-01-03,45\n"
TOWNS = "Oslo,10,4\nRome,25,6\nBern,31,9\n"
NUMBERED = "column_1,column_2"

# The content, then the columns, the number of rows, and the sum of the last column.
LAYOUTS = {
    "description as wide": ("Go to index,Sheet 1: River flow\nSeries code,W7\nDate,Flow\n" + DAYS, "Date,Flow", 3, 75),
    "description in Dutch": ("Onderwerp,Huren\nRegio,Noord\nJaar,Huur\n" + YEARS, "Jaar,Huur", 3, 34.5),
    "facts with figures": ("Account,4411\nBalance,100.5\nCurrency,EUR\nPayee,Paid\na,1\nb,5\n", "Payee,Paid", 2, 6),
    "facts of any name": ("Client,Acme\nYear,2024\nPages,3\nItem,Amount\npen,5\nink,7\nnib,3\n", "Item,Amount", 3, 15),
    "a gauge's place": ("Station,Weir\nNorth,53.2\nEast,-1.1\nDate,Flow\n" + DAYS, "Date,Flow", 3, 75),
    "words in no list": ("Kind,Housing\nArea,North\nTown,Homes\n" + "Oslo,5\nRome,7\n" * 2, "Town,Homes", 4, 24),
    "facts above names": ("Title,Rents\nPublisher,City\nUnit,EUR\nNorth,5\nSouth,7\n", NUMBERED, 2, 12),
    "facts and a gap": ("Opening,100\nClosing,175\n\nItem,Cost\n" + "pen,1\nink,5\nnib,9\n" * 2, "Item,Cost", 6, 30),
    "facts, no header": ("Title,Rents\nCDID,TRX\nUnit,\nRelease date,15-01-2025\nNotes,\n" + YEARS, NUMBERED, 3, 34.5),
    "facts end in a number": ("Title,Rents\nSource,Census\nScale,1000\n" + YEARS, NUMBERED, 3, 34.5),
    "facts end in a word": ("Title,Rents\nUnit,Index\n" + YEARS, NUMBERED, 3, 34.5),
    "only numbers as facts": ("Base,100\nScale,1000\n" + YEARS, NUMBERED, 3, 34.5),
    "title, no header": ("Rents by year\n" + YEARS, NUMBERED, 3, 34.5),
    "no header": (YEARS, NUMBERED, 3, 34.5),
    "more facts than rows": ("".join(f"Fact {n}:,x{n}\n" for n in range(20)) + "town,a,b\n" + TOWNS, "town,a,b", 3, 19),
    "wider facts": ("Bank,North,Branch,Hill\nHolder,A,Kind,Current\n\nday,paid\n" + DAYS, "day,paid", 3, 75),
    "comment lines": ("# Flow, daily\n# Gauge 7, upper weir\nday,flow\n" + DAYS, "day,flow", 3, 75),
    "one column": ("Rain at the weir each day\nmm\n1.5\n2.5\n", "mm", 2, 4),
    "years as names": ("Table 2,Population\n\n,2023,2024\n" + TOWNS, "column_1,2023,2024", 3, 19),
    "years over their like": ("town,2023,2024\nOslo,1950,2010\nRome,1990,1900\n", "town,2023,2024", 2, 3910),
    "months as names": ("town,Jan 2024,Feb 2024\n" + TOWNS, "town,Jan 2024,Feb 2024", 3, 19),
    "ages as names": ("town,0,1,2,3\nOslo,5,9,2,7\nRome,4,4,1,8\n", "town,0,1,2,3", 2, 15),
    "merged above": (
        ",2023,,2024,\ntown,In,Out,In,Out\nOslo,1,2,3,4\n",
        "town,2023 In,2023 Out,2024 In,2024 Out",
        1,
        4,
    ),
    "years below": ("town,Sales,\n,2023,2024\n" + TOWNS, "town,Sales 2023,Sales 2024", 3, 19),
    "units in words": ("town,People,Area\n,thousands,km2\n" + TOWNS, "town,People thousands,Area km2", 3, 19),
    "a first row like years": ("item,cost\npen,2000\nink,35\nnib,70\n", "item,cost", 3, 2105),
    "a header of facts' names": ("Source,Units\nweb,5\nmail,7\nshop,1\n", "Source,Units", 3, 13),
    "sparse first and last": ("town,a,b\nSan Diego,,\n" + TOWNS + "New York,,\nLa Paz,,\n", "town,a,b", 6, 19),
    "footnotes": (
        "town,a,b\n" + TOWNS + "\nNotes,,\n1,Provisional,\n2,Revised in May,\nSource: Census, 2021, table 4, p. 2\n",
        *("town,a,b", 3, 19),
    ),
    "a source line": ("town,a,b\n" + TOWNS + "Source: Census,,\n* Provisional,,\n", "town,a,b", 3, 19),
    "numbered notes": ("town,a,b\n" + TOWNS + "1. Provisional,,\n2. Without islands,,\n", "town,a,b", 3, 19),
    "rows under a heading": ("town,kind,n\nOslo,x,5\n\nOthers:,,\nRome,y,\nBern,z,\n", "town,kind,n", 4, 5),
    "a legend": ("year,rent\n" + YEARS + "\nFlags:\ne,estimated\np,provisional\nb,break\n", "year,rent", 3, 34.5),
    "headings amid dates": ("day,paid\nJanuary,\n" + DAYS + "Page 2,\n" + DAYS, "day,paid", 6, 150),
    "marks for no value": ("year,rent\n2019,..\n" + YEARS + "2023,:\n", "year,rent", 5, 34.5),
}


def read(tmp_path, content, **settings):
    source = opened(saved(tmp_path, "t.csv", content), files={"t.csv": FileSettings(**settings)})
    return source.query("FROM t"), source.notices()


def total(result):
    return sum(row[-1] or 0 for row in result.rows)


@pytest.mark.parametrize("how", LAYOUTS)
def test_the_table_is_found_and_what_is_left_out_is_told(how):
    (content, *expected), file = LAYOUTS[how], Path("t.csv")
    sheet = Sheet(delimited_rows(content.splitlines(keepends=True), file)[1], SheetOptions(file))
    last = [cells[-1] for _, cells in sheet.rows()]
    assert [",".join(sheet.names), len(last), sum(float(cell) for cell in last if cell.strip(".:"))] == expected
    if len(content.split("\n")) > len(last) + 3:
        assert any(notice.text.startswith("Left out line") for notice in sheet.notices())


def test_a_block_of_facts_above_a_table_of_text(tmp_path):
    result, _ = read(tmp_path, "Report:,Owners\nSource:,Register\nteam,lead\nred,a\nblue,b\n")
    assert (result.columns, len(result.rows)) == (("team", "lead"), 2)


def test_a_first_row_with_an_address_is_data(tmp_path):
    result, _ = read(tmp_path, "red,a@example.com\nblue,b@example.com\n")
    assert (",".join(result.columns), len(result.rows)) == (NUMBERED, 2)


def test_words_in_the_first_rows_of_a_column_of_numbers_make_no_header(tmp_path):
    result, notices = read(tmp_path, "item,size\na,S\nb,M\nc,38\nd,40\ne,42\n")
    assert (result.columns, len(result.rows)) == (("item", "size"), 5)
    assert "may be line 3" in notices[0].text and "header: LINE" in notices[0].fix


GROUPS = "region,product,amount\nEU,pen,10\nEU,ink,20\n{}\nUS,pen,5\nUS,ink,6\n{}\n"
FIRMS = "firm,sales\nShell,10\nBP,20\n"
# The content, the sum of what is served, and the lines that are left out.
TOTALS = {
    "subtotals": (GROUPS.format("EU Total,,30", "US Total,,11") + "Grand Total,,41\n", 41, "4, 7-8"),
    "in the second column": (GROUPS.format("EU,Subtotal,30", "US,Subtotal,11"), 41, "4, 7"),
    "with no word": (GROUPS.format("EU,,30", "US,,11") + ",,41\n", 41, "4, 7-8"),
    "in other words": (GROUPS.format("Europa kokku,,30", "USA kokku,,11"), 41, "4, 7"),
    "above its parts": ("region,n\nTotal,66\nNorth,10\nSouth,25\nWest,31\n", 66, "2"),
    "rounded": ("region,share\nNorth,33.3\nSouth,33.3\nWest,33.3\nInsgesamt,100.0\n", 99.9, "5"),
    "beside a price": ("item,price,paid\npen,2,10\nink,5,20\nTotal,3.5,30\n", 30, "4"),
    "among dates": ("day,paid\n" + DAYS + "Total EUR,75\n", 75, "5"),
    "a bank's balances": ("day,paid\nOpening balance,100\n" + DAYS + "Closing balance,175\n", 75, "2, 6"),
    "among ids": ("id,paid\n1,10\n2,25\nSum,35\n", 35, "4"),
    "German amounts": ("Ort;Betrag\nUlm;1.200,50\nHof;80,25\nSumme;1.280,75\n", 1280.75, "4"),
    "accounts": (
        "line,n\nGoods,1204\nFees,311\nTotal income,1515\nRent,402\nPay,733\nTotal costs,1135\n",
        2650,
        "4, 7",
    ),
    "beside its namesake": (FIRMS + "Total Energies,45\nEni,7\nTotal,82\n", 82, "6"),
    "far down": ("shop,kind,n\n" + ("a,x,1\n" * 3000 + "Subtotal,,3000\n") * 2, 6000, "3002, 6003"),
}


@pytest.mark.parametrize("how", TOTALS)
def test_totals_are_left_out_with_their_lines(tmp_path, how):
    content, expected, lines = TOTALS[how]
    result, [notice] = read(tmp_path, content)
    assert total(result) == pytest.approx(expected)
    assert notice.kind == "left_out" and f" {lines}, as " in notice.text


@pytest.mark.parametrize(
    ("content", "label"),
    [
        (FIRMS + "Total Energies,30\n", "Total Energies"),
        (FIRMS + "Total,95\n", "Total"),
        ("land,n\nEngland,5651\nWales,313\nScotland,547\nGreat Britain,6511\n", "Great Britain"),
        ("year,sex,n\n2023,f,4\n2023,m,5\n2023,Total,9\n2024,f,4\n2024,m,..\n2024,Total,11\n", "Total"),
        (FIRMS + "Eni,3\nAverage,11\n", "Average"),
    ],
)
def test_a_row_that_may_be_a_total_stays_and_is_told(tmp_path, content, label):
    result, notices = read(tmp_path, content)
    assert len(result.rows) == content.count("\n") - 1
    assert [notice.quotes for notice in notices if notice.kind == "rows"] == [(label,)]
    assert all(label not in row for row in read(tmp_path, content, totals="drop")[0].rows)
    assert all(notice.kind != "rows" for notice in read(tmp_path, content, totals="keep")[1])


@pytest.mark.parametrize(
    "content",
    [
        FIRMS + "Total Energies,14\nEni,7\n",
        FIRMS + "Eni,7\nTotal Energies,14\n",
        "id,item,n\n1,a,100\n2,b,200\n3,c,300\n4,d,400\n",
        "item,rating,n\na,Good,1\nb,Average,7\nc,All,2\nd,Poor,4\n",
        "shop,item,n\na,x,1\na,y,1\na,,2\nb,x,5\nb,,8\nb,z,3\n",
    ],
)
def test_ordinary_rows_raise_no_doubt(tmp_path, content):
    result, notices = read(tmp_path, content)
    assert (len(result.rows), notices) == (content.count("\n") - 1, [])


def test_a_last_row_in_doubt_is_told_with_the_setting_that_keeps_it(tmp_path):
    content = "town,a,b\n" + TOWNS + "\nNew York,,\n"
    result, [notice] = read(tmp_path, content)
    assert (len(result.rows), notice.kind, notice.line) == (3, "rows", 6)
    assert "`files: {t.csv: {last_line: 6}}`" in notice.fix
    result, notices = read(tmp_path, content, last_line=6)
    assert (len(result.rows), notices) == (4, [])


@pytest.mark.parametrize(
    ("settings", "columns", "count"),
    [
        ({"header": 1, "first_line": 3}, "Title,Rents", 3),
        ({"header": (1, 2)}, "Title Unit,Rents Index", 3),
        ({"header": 0, "first_line": 4}, NUMBERED, 2),
        ({"header": 2, "skip_lines": (3,), "last_line": 4}, "Unit,Index", 1),
    ],
)
def test_settings_settle_the_layout(tmp_path, settings, columns, count):
    result, notices = read(tmp_path, "Title,Rents\nUnit,Index\n" + YEARS, **settings)
    assert (",".join(result.columns), len(result.rows)) == (columns, count)
    assert all(notice.kind == "left_out" for notice in notices)


@pytest.mark.parametrize(("grand_total", "is_in_doubt"), [("Total,,12492\n", False), ("", True)])
def test_a_row_that_the_grand_total_counts_is_data_though_it_equals_its_neighbours(tmp_path, grand_total, is_in_doubt):
    months = {"Jan": (1311, 812), "Feb": (1354, 723), "Mar": (1209, 837)}
    rows = [f"{month},East,{a}\n{month},South,{b}\n{month},West,{a + b}\n" for month, (a, b) in months.items()]
    result, notices = read(tmp_path, f"month,area,goal\n{''.join(rows)}{grand_total}")
    assert total(result) == 12492
    assert any("West" in notice.quotes for notice in notices) == is_in_doubt
