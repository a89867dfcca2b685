"""The company's questions, with their accepted SQL. A model wrote the wording and the SQL; a seed combines them.

The house conventions, which no schema shows:
- money is reported in euros, rounded to two places;
- figures about orders leave out cancelled orders and test accounts;
- an order's region, country or city is where it was shipped, unless the question says where the customer lives;
- a rating of 0 means "not rated", and stays out of averages;
- a ranking returns the name alone, and breaks ties by that name.
"""

from collections.abc import Iterator
from itertools import product
from random import Random
from typing import NamedTuple

from evo.example.company import SEED
from evo.workspace.workload import Question

COUNT = 260


class Part(NamedTuple):
    """A measure, a grouping or a condition: the ways to say it, its SQL, and the join that it takes."""

    words: tuple[str, ...]
    sql: str
    join: str = ""


class Subject(NamedTuple):
    tables: str
    rule: str
    measures: tuple[Part, ...]
    groups: tuple[Part, ...]
    conditions: tuple[Part, ...]


def _euros(cents: str) -> str:
    return f"ROUND({cents} / 100.0, 2)"


def _years(column: str) -> tuple[Part, ...]:
    return tuple(
        Part((f"in {year}", f"during {year}"), f"strftime('%Y', {column}) = '{year}'") for year in (2024, 2025)
    )


_CUSTOMER = "JOIN dim_cust c ON c.id = o.cust"
_SHIPPED = "JOIN dim_geo g ON g.id = o.ship_geo"
_HOME = "JOIN dim_geo h ON h.id = c.home_geo"
_PRODUCT = "JOIN dim_prod p ON p.id = l.prod_id"
_CATEGORY = "JOIN dim_cat k ON k.id = p.cat_id"
_STANDS = "o.st <> 'X' AND c.is_tst = 0"
_SEGMENT = Part(("customer segment", "type of customer"), "c.seg_cd")
_CAFES = Part(("for cafés", "among café customers"), "c.seg_cd = 'CF'")
_OFFICES = Part(("for offices", "among office customers"), "c.seg_cd = 'OF'")
_CHANNEL = Part(("sales channel", "storefront"), "o.chnl")
_BY_CATEGORY = Part(("product category", "product line"), "k.cat_nm", _CATEGORY)
_BY_PRODUCT = Part(("product", "article"), "p.prod_nm")
_OF_CATEGORY = tuple(Part((f"for {k.lower()}",), f"k.cat_nm = '{k}'", _CATEGORY) for k in ("Grinders", "Beans"))

SUBJECTS = (
    Subject(
        f"fact_rev o {_CUSTOMER}",
        _STANDS,
        (
            Part(("revenue", "turnover", "net sales"), _euros("SUM(o.amt)")),
            Part(("average basket value", "average order value"), _euros("AVG(o.amt)")),
            Part(("number of orders", "order volume"), "COUNT(*)"),
            Part(("total discount", "total markdown"), _euros("SUM(o.dsc_amt)")),
            Part(("shipping income", "postage charged"), _euros("SUM(o.frt_amt)")),
            Part(("average delivery time", "average lead time"), "AVG(o.dlv_days)"),
            Part(("number of buyers", "count of active customers"), "COUNT(DISTINCT o.cust)"),
        ),
        (
            Part(("region", "territory"), "g.rgn", _SHIPPED),
            Part(("country", "market"), "g.ctry", _SHIPPED),
            Part(("country where the customer lives", "home country"), "h.ctry", _HOME),
            Part(("payment method", "way of paying"), "o.pay_mth"),
            Part(("month", "calendar month"), "strftime('%Y-%m', o.ord_dt)"),
            _CHANNEL,
            _SEGMENT,
        ),
        (
            *_years("o.ord_dt"),
            Part(("in the mobile app", "on phones"), "o.chnl = 'APP'"),
            Part(("through marketplaces",), "o.chnl = 'MKT'"),
            Part(("paid by card", "on credit cards"), "o.pay_mth = 'CC'"),
            Part(("in Zurich",), "g.city = 'Zürich'", _SHIPPED),
            Part(("in France",), "g.ctry = 'France'", _SHIPPED),
            _CAFES,
        ),
    ),
    Subject(
        f"fact_ln l JOIN fact_rev o ON o.id = l.rev_id {_CUSTOMER} {_PRODUCT}",
        _STANDS,
        (
            Part(("number of units sold", "number of pieces sold"), "SUM(l.qty)"),
            Part(("gross profit", "margin"), _euros("SUM(l.ln_amt - l.qty * p.unit_cst)")),
        ),
        (_BY_PRODUCT, _CHANNEL, _SEGMENT),
        (Part(("for discontinued products",), "p.eol = 1"), Part(("for the Moka Pot",), "p.prod_nm = 'Moka Pot'")),
    ),
    Subject(
        "fact_rtn r",
        "",
        (
            Part(("amount refunded", "money paid back"), _euros("SUM(r.rfd_amt)")),
            Part(("number of returns", "number of parcels sent back"), "COUNT(*)"),
        ),
        (
            Part(("return reason", "cause"), "r.rsn_cd"),
            _CHANNEL._replace(join="JOIN fact_rev o ON o.id = r.rev_id"),
        ),
        (*_years("r.rtn_dt"), Part(("for damaged goods", "because of breakage"), "r.rsn_cd = 'DMG'")),
    ),
    Subject(
        "cs_tkt t JOIN dim_cust c ON c.id = t.cust_id",
        "c.is_tst = 0",
        (
            Part(("average satisfaction", "average support rating"), "AVG(NULLIF(t.csat, 0))"),
            Part(("number of support requests", "number of complaints"), "COUNT(*)"),
            Part(("average time to solve a ticket", "average handling time"), "AVG(t.res_hrs)"),
        ),
        (Part(("urgency", "priority"), "t.pri"), _SEGMENT),
        (*_years("t.opn_dt"), Part(("for urgent tickets", "in emergencies"), "t.pri = 'P1'"), _OFFICES),
    ),
    Subject(
        "inv_pos i JOIN dim_prod p ON p.id = i.prod_id",
        "",
        (
            Part(("stock on hand", "number of units in stock"), "SUM(i.qoh)"),
            Part(("stock value", "capital tied up in stock"), _euros("SUM(i.qoh * p.unit_cst)")),
        ),
        (Part(("warehouse", "depot"), "i.whs"), _BY_CATEGORY, _BY_PRODUCT),
        (*_OF_CATEGORY, Part(("in Hamburg",), "i.whs = 'HAM'"), Part(("where we must reorder",), "i.qoh < i.rop")),
    ),
    Subject(
        "dim_cust c",
        "c.is_tst = 0",
        (Part(("number of sign-ups", "number of registered customers"), "COUNT(*)"),),
        (Part(("marketing source", "acquisition route"), "c.acq_src"), Part(("home city",), "h.city", _HOME), _SEGMENT),
        (Part(("from referrals", "by word of mouth"), "c.acq_src = 'REF'"), _CAFES, _OFFICES),
    ),
)

_TOTALS = ("What is our {m}{c}?", "Give me the {m}{c}.", "I need the overall {m}{c}.", "How high is the {m}{c}?")
_SPLITS = ("Show the {m} by {g}{c}.", "Break down the {m}{c} by {g}.", "What is the {m} for each {g}{c}?")
_TOPS = ("Which {g} has the highest {m}{c}?", "Name the {g} that leads on {m}{c}.")
_BOTTOMS = ("Which {g} has the lowest {m}{c}?", "Which {g} trails the rest on {m}{c}?")


def questions(source: str) -> list[Question]:
    """Each subject gets its share, however many combinations it has."""
    rng = Random(SEED)
    pools = [list(_combinations(subject, source, rng)) for subject in SUBJECTS]
    total = sum(len(pool) ** 0.5 for pool in pools)
    chosen = [q for pool in pools for q in rng.sample(pool, round(COUNT * len(pool) ** 0.5 / total))]
    return rng.sample(chosen, len(chosen))


def _combinations(subject: Subject, source: str, rng: Random) -> Iterator[Question]:
    nothing = Part(("",), "")
    for measure, group, condition in product(
        subject.measures, (nothing, *subject.groups), (nothing, *subject.conditions)
    ):
        if group.sql and (group.sql in condition.sql or (group.join and group.join == condition.join)):
            continue
        tables = " ".join(filter(None, (subject.tables, group.join, condition.join)))
        tests = " AND ".join(filter(None, (subject.rule, condition.sql)))
        rest = f"FROM {tables} WHERE {tests}" if tests else f"FROM {tables}"
        ranked = f"SELECT {group.sql} {rest} GROUP BY 1 ORDER BY {measure.sql}"
        shapes = [
            (_SPLITS, f"SELECT {group.sql}, {measure.sql} {rest} GROUP BY 1"),
            rng.choice([(_TOPS, f"{ranked} DESC, 1 LIMIT 1"), (_BOTTOMS, f"{ranked}, 1 LIMIT 1")]),
        ]
        for wordings, sql in shapes if group.sql else [(_TOTALS, f"SELECT {measure.sql} {rest}")]:
            m, g, c = (rng.choice(part.words) for part in (measure, group, condition))
            yield Question(question=rng.choice(wordings).format(m=m, g=g, c=c and f" {c}"), source=source, sql=sql)
