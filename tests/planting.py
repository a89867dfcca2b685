"""Two periods of invented rows, with a cause planted or none. As a script, it prints the rates in docs/explain.md."""

import sys
from typing import NamedTuple

import numpy as np

from evo.causes.candidates import Candidate
from evo.causes.contrasts import in_amount, in_mix, in_rate
from evo.causes.cube import Cube, grouped
from evo.causes.segments import Search
from evo.ontology.names import Table

OF_BUYERS, OF_ORDERS = (3, 3, 4, 8, 12), (2, 4, 6)  # How many values each dimension has.
SINGLE, PAIR, OTHER = ((0, 1),), ((0, 1), (1, 0)), ((5, 1),)
BUYERS, ORDERS = Table("db", "buyers"), Table("db", "orders")


class Rows(NamedTuple):
    codes: np.ndarray
    buyer: np.ndarray
    period: np.ndarray
    amount: np.ndarray

    def within(self, conditions):
        return (self.period == 1) & np.all([self.codes[:, at] == value for at, value in conditions], axis=0)

    def taking(self, kept):
        return Rows(*(column[kept] for column in self))


def _values(rng, counts, size):
    """The first value of each dimension is its commonest."""
    weights = (1 / np.arange(1, count + 1) for count in counts)
    return np.stack([rng.choice(len(each), size, p=each / each.sum()) for each in weights], axis=1)


def _rows(rng, orders, amount=None):
    """`orders` is by period and buyer."""
    buyers = _values(rng, OF_BUYERS, orders.shape[1])
    period, buyer = np.divmod(np.repeat(np.arange(orders.size), orders.ravel()), orders.shape[1])
    codes = np.hstack([buyers[buyer], _values(rng, OF_ORDERS, len(buyer))])
    return Rows(codes, buyer, period, rng.lognormal(4, 0.6, len(buyer)) if amount is None else amount[period, buyer])


def independent(rng, size=3000, growth=0.9):
    return _rows(rng, rng.poisson(np.outer([1, growth], np.full(500, size / 500))))


def heavy_tailed(rng):
    rows = independent(rng)
    return rows._replace(amount=rng.lognormal(4, 2, len(rows.amount)))


def bursts(rng):
    """Each buyer has good and bad months."""
    return _rows(rng, rng.poisson(rng.gamma(2, 3, (2, 500))))


def subscriptions(rng):
    """One row a period at the buyer's own price. A few leave, join or change their plan."""
    price = rng.lognormal(5, 1, 400)
    return _rows(
        rng,
        (rng.random((2, 400)) > 0.04).astype(int),
        np.stack([price, price * rng.choice([1, 1.25], 400, p=[0.9, 0.1])]),
    )


def conversions(rng):
    rows = independent(rng)
    return rows._replace(amount=(rng.random(len(rows.amount)) < 0.03) * 1.0)


def dearer(rows, conditions, factor, always=False):
    inside = rows._replace(period=np.ones_like(rows.period)).within(conditions) if always else rows.within(conditions)
    return rows._replace(amount=np.where(inside, rows.amount * factor, rows.amount))


def thinned(rng, rows, conditions, lost):
    return rows.taking(~rows.within(conditions) | (rng.random(len(rows.amount)) > lost))


def all_dearer(rng):
    rows = dearer(independent(rng), SINGLE, 3, always=True)
    return rows._replace(amount=rows.amount * (1 + 0.3 * rows.period))


def found(rows, is_average=False, dimensions=None, has_ids=True):
    """The conditions of each cause that the search names."""
    tables = ([BUYERS] * len(OF_BUYERS) + [ORDERS] * len(OF_ORDERS))[:dimensions]
    codes, cells = np.unique(rows.codes[:, : len(tables)], axis=0, return_inverse=True)
    above, below = rows.amount, np.full(len(rows.amount), float(is_average))
    own = np.stack([above, below, above**2, above * below, below**2, above, below], axis=1)
    by_row = own[:, None, :] * np.eye(2)[rows.period][:, :, None]
    sums, ids = grouped(by_row, cells.ravel()), [grouped(by_row, rows.buyer)] if has_ids else []
    values = [list(range(count)) for count in (*OF_BUYERS, *OF_ORDERS)]
    cube = Cube([Candidate(str(at), table, True, False) for at, table in enumerate(tables)], values, codes, sums, [])
    before, after = (
        above[rows.period == each].mean() if is_average else above[rows.period == each].sum() for each in (0, 1)
    )
    causes = Search(cube, [in_mix, in_rate] if is_average else [in_amount], after - before, ids).causes()
    return {each.conditions for each in causes}


NO_CAUSE = {
    "Independent rows, 10% fewer everywhere": lambda rng: found(independent(rng)),
    "60 rows a period": lambda rng: found(independent(rng, 60)),
    "60 rows a period, one dimension, counted": lambda rng: found(
        (rows := independent(rng, 60))._replace(amount=np.ones(len(rows.amount))), dimensions=1
    ),
    "A period a tenth as long": lambda rng: found(independent(rng, growth=0.1)),
    "Heavy-tailed amounts": lambda rng: found(heavy_tailed(rng)),
    "Buyers with good and bad months": lambda rng: found(bursts(rng)),
    "The same, with only two dimensions": lambda rng: found(bursts(rng), dimensions=2),
    "The same, and no buyer's id": lambda rng: found(bursts(rng), dimensions=2, has_ids=False),
    "Subscriptions": lambda rng: found(subscriptions(rng)),
    "An average": lambda rng: found(independent(rng), True),
    "An average, 30% higher everywhere": lambda rng: found(all_dearer(rng), True),
    "A rate of 3%": lambda rng: found(conversions(rng), True),
}
PLANTED = {
    "A value loses 40% of its rows": ({SINGLE}, lambda rng: found(thinned(rng, independent(rng), SINGLE, 0.4))),
    "A value loses 20% of its rows": ({SINGLE}, lambda rng: found(thinned(rng, independent(rng), SINGLE, 0.2))),
    "A pair loses 60% of its rows": ({PAIR}, lambda rng: found(thinned(rng, independent(rng), PAIR, 0.6))),
    "A pair vanishes, among buyers with good and bad months": (
        {PAIR},
        lambda rng: found(thinned(rng, bursts(rng), PAIR, 1)),
    ),
    "A pair vanishes, among subscriptions": ({PAIR}, lambda rng: found(thinned(rng, subscriptions(rng), PAIR, 1))),
    "A pair vanishes, and another value doubles": (
        {PAIR, OTHER},
        lambda rng: found(dearer(thinned(rng, independent(rng), PAIR, 1), OTHER, 2)),
    ),
    "Mix: a dear value loses half its rows": (
        {SINGLE},
        lambda rng: found(thinned(rng, dearer(independent(rng), SINGLE, 3, always=True), SINGLE, 0.5), True),
    ),
    "Rate: a pair's average falls 30%": ({PAIR}, lambda rng: found(dearer(independent(rng), PAIR, 0.7), True)),
}


def trials(trial, count):
    return [trial(np.random.default_rng(seed)) for seed in range(count)]


if __name__ == "__main__":
    count = int(sys.argv[1])
    for name, trial in NO_CAUSE.items():
        print(f"| {name} | {sum(map(bool, trials(trial, count)))} |", flush=True)
    for name, (planted, trial) in PLANTED.items():
        results = trials(trial, count)
        exact, silent = results.count(planted), results.count(set())
        more = sum(each > planted for each in results)
        print(f"| {name} | {exact} | {more} | {count - exact - more - silent} | {silent} |", flush=True)
