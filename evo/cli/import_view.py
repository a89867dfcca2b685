"""What became of an import, for the terminal."""

from evo.cli import output
from evo.interop.importer import Imported

SHOWN_FOR_A_REASON = 10


def show_outcome(imported: Imported, label: str = "Carried over") -> None:
    reasons: dict[str, list[str]] = {}
    for item in imported.refused:
        reasons.setdefault(item.refusal, []).append(item.what)
    lines = [("", ""), ("Not carried over", "bold yellow")] if reasons else []
    for reason, refused in reasons.items():
        more = len(refused) - SHOWN_FOR_A_REASON
        rest = f"; and {more:,} more, which --json lists" if more > 0 else ""
        lines += [(f"  {reason}", "yellow"), (f"    {'; '.join(refused[:SHOWN_FOR_A_REASON])}{rest}", "")]
    counts = imported.as_json()
    total = f"{label}: {counts['carried']:,} of {len(imported.items):,}"
    summary = f"{total} ({counts['confirmed']:,} confirmed on the data, {counts['drafts']:,} as drafts)"
    output.say_lines([*lines, ("", ""), *((note, "") for note in imported.notes), (summary, "bold")])
