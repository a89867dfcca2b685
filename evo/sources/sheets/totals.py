"""Which rows of a table are totals of others, going by their words, their shape and their arithmetic."""

import math
import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property

_TOTAL = (
    r"(?:sub|grand)?[- ]?(?:totals?|totale|totaal|totalt|totaux|totales)|sum|summa|suma|soma"
    r"|(?:zwischen|gesamt|end)?summe"
    r"|(?:ins)?gesamt(?:ergebnis)?|zusammen|ensemble|i alt|yhteensä|razem|ogółem|celkem|összesen|toplam|итого|всего"
)
_LIKE_TOTAL = (
    r"all|overall|both sexes|average|mean|result|(?:opening|closing|beginning|ending) balance"
    r"|(?:brought|carried) forward|(?:anfangs|end)saldo|(?:net|gross|operating) (?:income|profit)"
)
_CJK = "合计|合計|小计|小計|总计|総計|總計|総数|합계|소계"
# It is run by DuckDB too, whose \b knows only ASCII.
TOTAL_WORDS = rf"(?i)(?:^|[ (\[*:_/-])(?:{_TOTAL}|{_LIKE_TOTAL})(?:$|[ ,.)\]*:_/(-])|{_CJK}"
MAX_LABEL = 60
_PLAIN = re.compile(rf"\W*(?:(?:grand|overall|sous)\W)?(?:{_TOTAL}|{_CJK})(?: général| general)?\W*", re.IGNORECASE)
_MAX_STARTS = 30
_CONVINCING = 4  # In digits that agree, and parts beyond two.


@dataclass(frozen=True, eq=False)
class Line:
    """A row, or in a long table a run of rows that cannot be totals."""

    line: int
    rows: int
    amounts: tuple[float | None, ...]
    labels: tuple[str | None, ...]  # Its other cells. Empty for a run.
    is_misplaced: bool = False  # It has words in a column of dates or numbers.

    @cached_property
    def word(self) -> str:
        """The label that speaks of a total, if any does."""
        short = (label for label in self.labels if label and len(label) <= MAX_LABEL)
        return next((label for label in short if re.search(TOTAL_WORDS, label)), "")

    @property
    def is_plain(self) -> bool:
        return bool(_PLAIN.fullmatch(self.word))

    @property
    def label(self) -> str:
        return self.word or next(filter(None, reversed(self.labels)), "")

    @cached_property
    def has_amounts(self) -> bool:
        return any(amount is not None for amount in self.amounts)


@dataclass(frozen=True)
class Sum:
    """How well a row agrees with the sum of a block of rows beside it."""

    parts: int
    share: float  # Of its amounts, those that agree.
    strength: int


class Totals:
    """`sure` are the rows to leave out. `doubtful` ones look like totals, and stay."""

    def __init__(self, lines: list[Line]) -> None:
        self._lines = lines
        self._sums: dict[Line, Sum] = {}
        self._large: set[Line] = set()  # About as large as the block beside them, or larger.
        whole = [line for line in lines if line.labels]
        positions = range(len(whole[0].labels)) if whole else ()
        self._usual = [at for at in positions if sum(bool(line.labels[at]) for line in whole) * 2 > len(whole)]
        self._names = {label.lower() for line in whole if not line.word for label in line.labels if label}
        worded = [line for line in whole if line.word and line.has_amounts]
        others = [line for line in whole if not line.word and line.has_amounts]
        self._add_up(worded)
        # A total that counts every other row shows that none of them is a total, however they happen to add up.
        data_rows = sum(line.rows for line in lines if line.has_amounts and not line.word)
        are_all_data = any(found.parts == data_rows for found in self._sums.values())
        self._add_up([line for line in others if not are_all_data or self._is_apart(line)])
        self._add_up(worded)  # A grand total may add up only now, without subtotals that have no such word.
        self.sure: list[Line] = []
        self.doubtful: list[Line] = []
        # Rows of one label and shape go or stay together, or a filter on that label would find only some of them.
        for group in _grouped(worded, lambda line: (line.word.lower(), self._blanks(line))):
            self._judge_worded(group)
        for group in _grouped(others, self._blanks):
            self._judge_unworded(group)
        self.sure.sort(key=lambda line: line.line)
        self.doubtful.sort(key=lambda line: line.line)

    def _blanks(self, line: Line) -> tuple[int, ...]:
        return tuple(position for position in self._usual if not line.labels[position])

    def _is_apart(self, line: Line) -> bool:
        """Whether it is unlike a row of data: it lacks a label that those have, or has words in place of a figure."""
        return line.is_misplaced or bool(self._blanks(line))

    def _names_a_group(self, line: Line) -> bool:
        """As `EU Total` does beside rows of `EU`."""
        rest = re.sub(TOTAL_WORDS, " ", line.word).strip(" :-()").lower()
        return rest in self._names or re.sub(r"^(for|of) ", "", rest) in self._names

    def _is_at_end(self, line: Line) -> bool:
        """Whether only other such rows stand between it and the table's top or bottom."""
        return not self._inner[0] < line.line < self._inner[1]

    @cached_property
    def _inner(self) -> tuple[int, int]:
        ordinary = [line.line for line in self._lines if line.has_amounts and not line.word and line not in self._sums]
        return (ordinary[0], ordinary[-1]) if ordinary else (0, 2**62)

    def _judge_worded(self, group: list[Line]) -> None:
        first = group[0]
        is_marked = first.is_plain or self._is_apart(first) or self._names_a_group(first)
        sums = [self._sums[line] for line in group if line in self._sums]
        if len(sums) == len(group):
            # One row is the sum of its like by chance, so that convinces only beside other signs.
            is_proven = any(found.parts > 1 for found in sums) or self._is_apart(first) or self._names_a_group(first)
            is_strong = sum(found.strength for found in sums if found.share >= 0.5) >= _CONVINCING
            (self.sure if (is_marked and is_proven) or is_strong else self.doubtful).extend(group)
        elif (first.is_misplaced or (first.is_plain and self._is_apart(first))) and all(map(self._is_at_end, group)):
            self.sure += group
        elif self._looks_like_total(group):
            self.doubtful += group

    def _looks_like_total(self, group: list[Line]) -> bool:
        """Said of rows that do not add up. `Total Energies` among other firms does not."""
        first = group[0]
        if first.is_plain or first.is_misplaced or self._large.issuperset(group):
            return True
        if re.search(rf"(?i)\b({_TOTAL})\b", first.word):
            return self._is_apart(first) or self._names_a_group(first)
        is_alone_at_end = len(group) == 1 and self._is_at_end(first)
        return is_alone_at_end and bool(re.fullmatch(rf"(?i)\W*({_LIKE_TOTAL})\W*", first.word))

    def _judge_unworded(self, group: list[Line]) -> None:
        found = [line for line in group if line in self._sums]
        strength = sum(self._sums[line].strength for line in found)
        if self._blanks(group[0]) and len(found) == len(group):
            has_no_label = not any(label for line in group for label in line.labels)
            is_sure = strength >= _CONVINCING or len(group) > 1 or (has_no_label and self._is_at_end(group[0]))
            (self.sure if is_sure else self.doubtful).extend(group)
        elif strength + any(map(self._is_at_end, found)) * 2 > _CONVINCING or any(line.is_misplaced for line in found):
            self.doubtful += found

    def _add_up(self, candidates: list[Line]) -> None:
        """Finds the candidates that are sums. A total may stand below its parts or above them."""
        if candidates:
            for lines in (self._lines, self._lines[::-1], self._lines):
                self._scan(lines, set(candidates))

    def _scan(self, lines: list[Line], candidates: set[Line]) -> None:
        """Compares each candidate with the sums of the rows before it, from each place where a block may start."""
        running = _Running(0, (0.0,) * len(lines[0].amounts))
        starts, group_start, before = [running], running, None
        for line in lines:
            if before and line.rows == before.rows == 1 and abs(line.line - before.line) > 1:
                starts.append(running)
            if line in candidates and line not in self._sums:
                is_marked = bool(line.word) or self._is_apart(line)
                nearest = starts[: -_MAX_STARTS if is_marked else -2 : -1]
                self._compare(line, running, [*nearest, *([group_start] if is_marked else []), starts[0]])
            if not before or line.labels[:1] != before.labels[:1]:
                group_start = running
            if line.has_amounts and line not in self._sums:
                running = running.plus(line)
            if (line in self._sums or line.word or not line.has_amounts) and starts[-1] is not running:
                starts.append(running)
            before = line

    def _compare(self, line: Line, running: "_Running", starts: list["_Running"]) -> None:
        own = [(position, amount) for position, amount in enumerate(line.amounts) if amount]
        is_apart = self._is_apart(line)
        for start in starts:
            parts = running.rows - start.rows
            if not own or parts < (1 if line.word or (is_apart and self._sums) else 2):
                continue
            sums = [(amount, running.sums[position] - start.sums[position]) for position, amount in own]
            agreeing = [amount for amount, total in sums if _agrees(amount, total, parts if line.word else 0)]
            share = len(agreeing) / len(own)
            # Prices and rates do not add up, so some columns may differ if there are other signs.
            is_sum = share == 1 or (agreeing and parts > 1 and (line.word or (is_apart and share >= 0.5)))
            if is_sum and (parts > 1 or line.is_plain or is_apart or self._names_a_group(line)):
                self._sums[line] = Sum(parts, share, sum(map(_digits, agreeing)) + min(parts - 2, 3))
                return
            if parts > 2 and any(0 < 0.8 * total <= amount for amount, total in sums):
                self._large.add(line)


@dataclass(frozen=True)
class _Running:
    rows: int
    sums: tuple[float, ...]

    def plus(self, line: Line) -> "_Running":
        sums = tuple(total + (amount or 0) for total, amount in zip(self.sums, line.amounts))
        return _Running(self.rows + line.rows, sums)


def _agrees(amount: float, total: float, rounded_parts: int) -> bool:
    """Whether an amount is this sum, give or take the rounding of so many parts."""
    if not rounded_parts:
        return math.isclose(amount, total, rel_tol=1e-9)
    unit: float = 10 ** -len(f"{amount:.4f}".rstrip("0").partition(".")[2])
    return math.isclose(amount, total, rel_tol=1e-9, abs_tol=min(unit * rounded_parts / 2, abs(amount) / 500))


def _digits(amount: float) -> int:
    return len(f"{abs(amount):.4f}".replace(".", "").strip("0"))


def _grouped(lines: Iterable[Line], key: Callable[[Line], object]) -> Iterable[list[Line]]:
    groups: dict[object, list[Line]] = defaultdict(list)
    for line in lines:
        groups[key(line)].append(line)
    return groups.values()
