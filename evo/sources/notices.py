"""What a reader left out of a file, was unsure of, or could not read."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from evo.wording import listed, printable

_SHOWN = 20
_QUOTE_LENGTH = 50


@dataclass(frozen=True)
class Notice:
    # `rows` is a doubt that bears on sums and counts. `unreadable` stands for a table that is not served.
    kind: Literal["left_out", "doubt", "rows", "unreadable"]
    text: str
    fix: str = ""
    line: int | None = None
    quotes: tuple[str, ...] = ()  # Cells of the file. They may be personal, so they are kept apart from `text`.
    file: str = ""
    sheet: str = ""
    table: str = ""  # Or the name of a document.
    has_parts: bool = False  # The file may also hold tables whose names start with `table`.

    def message(self, *, quoted: bool) -> str:
        place = f"{self.file}:{self.line}: " if self.line else f"{self.file}: "
        sheet = f"Sheet `{self.sheet}`: " if self.sheet else ""
        cells = listed((f"`{' '.join(cell.split())[:_QUOTE_LENGTH]}`" for cell in self.quotes), 5)
        text = f"{self.text.removesuffix('.')}: {cells}." if quoted and cells else self.text
        return printable(f"{place}{sheet}{text} {self.fix}".strip())

    def is_about(self, table: str) -> bool:
        own, name = self.table.lower(), table.lower()
        return name == own or (self.has_parts and name.startswith(f"{own}_"))


def lines_text(lines: Iterable[int]) -> str:
    """Line numbers as in "line 4" and "lines 1-3, 9"."""
    numbers = sorted(lines)
    runs: list[list[int]] = []
    for line in numbers:
        if runs and line == runs[-1][1] + 1:
            runs[-1][1] = line
        else:
            runs.append([line, line])
    spelled = (str(first) if first == last else f"{first}-{last}" for first, last in runs)
    return f"{'line' if len(numbers) == 1 else 'lines'} {listed(spelled, _SHOWN)}"
