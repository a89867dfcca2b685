"""Markdown for GitHub, in which users' text stays text: no markup, link, mention or escape."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence

from evo.graph.rulebook import HouseRule, sections
from evo.ontology.nodes import Evidence
from evo.privacy.masking import masked
from evo.review.changes import Change, Diff
from evo.review.diff import UNSERVED
from evo.review.fields import field_lines, shown
from evo.review.findings import Finding, tally
from evo.wording import count, listed, printable

LIMIT = 60_000  # GitHub takes 65,536 characters in a body or a comment. Bytes are counted, which errs low.
SECTIONS = {"risky": "Read these first", "content": "Content", "schema": "Schema", "tools": "Tools"}
_LONGEST_TEXT, _MOST_LINES = 1000, 40
# GitHub finds mentions, references, emoji and links after it has undone escapes, so a word joiner breaks them.
_FOUND_IN_TEXT = re.compile(r"(?<=[@#:])(?=\S)|(?<=www)(?=\.)|(?<=GH)(?=-\d)", re.IGNORECASE)


def text(value: object) -> str:
    """A value as one line of escaped prose. What it puts in backticks stays code."""
    parts = re.split(r"(?<!`)`([^`]+)`(?!`)", _cut(" ".join(str(value).split())))
    line = "".join(code(part) if position % 2 else _escape(part) for position, part in enumerate(parts))
    return re.sub(r"^(\d*)([-+=]|(?<=\d)[.)])", r"\1\\\2", line)


def code(value: object) -> str:
    content = _cut(" ".join(str(value).splitlines())) or " "
    fence = _fence(content, 1)
    pad = " " if "`" in content else ""
    return f"{fence}{pad}{content}{pad}{fence}"


def block(lines: Sequence[str], language: str) -> str:
    kept = [_cut(line) for line in lines[:_MOST_LINES]]
    if len(lines) > _MOST_LINES:
        kept.append(f"… and {count(len(lines) - _MOST_LINES, 'more line')}")
    content = "\n".join(kept)
    fence = _fence(content, 3)
    return f"{fence}{language}\n{content}\n{fence}"


def folded(summary: str, body: str) -> str:
    """A section that opens on a click. `summary` is not escaped, so it must hold no user's text."""
    return f"<details><summary>{summary}</summary>\n\n{body}\n\n</details>"


def size(markdown: str) -> int:
    return len(markdown.encode())


def fit(parts: Iterable[str], total: int, room: int, rest: str, gap: str = "\n\n") -> str:
    """Join as many whole parts as fit in `room` bytes. If some of the `total` are left out, say so and add `rest`."""
    kept, room = [], room - size(rest) - 30
    for part in parts:
        room -= size(part + gap)
        if room < 0:
            break
        kept.append(part)
    markdown = gap.join(kept)
    if len(kept) < total:
        markdown += f"\n\n… and {total - len(kept):,} more. {rest}"
    return markdown.lstrip()


def diff_markdown(diff: Diff, room: int = LIMIT, level: int = 3) -> str:
    lead = [diff.summary]
    if diff.config:
        lead += [block(field_lines(diff.config), "diff")]
    if diff.values:
        rows = (f"- {code(id)}: {code(shown(old))} → {code(shown(new))}" for id, (old, new) in diff.values.items())
        lead += ["Values on today's data:", fit(rows, len(diff.values), room // 4, "", "\n")]
    head = fit(lead, len(lead), room // 2, "")
    body = fit(_entries(diff, level), len(diff.changes), room - size(head), "`evo diff` shows them all.")
    return f"{head}\n\n{body}".rstrip()


def rules_markdown(rules: Sequence[HouseRule], room: int) -> str:
    def entries() -> Iterator[str]:
        for heading, own in sections(rules):
            lead = f"\n**{text(heading)}**\n\n"
            for rule in own:
                sql = code(rule.sql) if rule.sql else ""
                line = " ".join(filter(None, (text(rule.lead), sql + text(rule.more), text(rule.support))))
                remarks = filter(None, (rule.doubt, rule.passage, *rule.conflicts))
                yield "\n  - ".join([f"{lead}- {line}", *map(text, remarks)])
                lead = ""

    return fit(entries(), len(rules), room, "`evo show rules` prints them all.", "\n")


def findings_markdown(findings: Sequence[Finding], room: int) -> str:
    """Errors and warnings. What is only for information is counted."""
    serious = [finding for finding in findings if finding.severity != "info"]
    rows = (f"- **{finding.severity}** {code(finding.place)}: {text(finding.message)}" for finding in serious)
    listing = fit(rows, len(serious), room, "`evo check` lists them all.", "\n")
    return f"{tally(findings)}\n\n{listing}".rstrip()


def heading(change: Change, name: Callable[[str], str] = str) -> str:
    """A change in one line, such as "Added draft metric revenue". `name` formats an id."""
    words = [change.action.capitalize()]
    if change.action == "added" and change.node.status != "active":
        words.append(change.node.status)
    words.append(change.noun)
    if change.was:
        words += [name(change.was), "to"]
    words.append(name(change.node.id))
    line = " ".join(words)
    if change.replaced_by:
        line += f", replaced by {listed(map(name, change.replaced_by), 4)}"
    if change.parts:
        line += f", and with it {count(len(change.parts), 'more node')}"
    return line


def affects(change: Change, name: Callable[[str], str] = str) -> str:
    """A sentence on what depends on a changed node. Empty for new evidence, and for a new node that is not served."""
    if change.action == "added" and (isinstance(change.node, Evidence) or change.node.status != "active"):
        return ""
    impact, own = change.impact, {change.node.id, change.was}
    parts = []
    for noun, affected in (("metric", impact.metrics), ("join", impact.joins)):
        ids = sorted(affected - own)
        if ids:
            label = noun if len(ids) == 1 else f"{noun}s"
            parts.append(f"{label} {listed(map(name, ids), 4)}")
    if impact.questions:
        parts.append(count(len(impact.questions), "question"))
    return f"Affects {'; '.join(parts)}." if parts else ""


def _entries(diff: Diff, level: int) -> Iterator[str]:
    """One text for each change. Headings go with the first change under them, so that a cut leaves none empty."""
    section = ""
    for name, concept, changes in diff.groups():
        lead = f"**{text(concept)}**\n\n"
        if name != section:
            lead = f"{'#' * level} {SECTIONS[name]}\n\n{lead}"
        section = name
        for change in changes:
            yield lead + _entry(change)
            lead = ""


def _entry(change: Change) -> str:
    if change.risk == UNSERVED:
        return f"{change.action.capitalize()} {change.noun}, not shown here. **{UNSERVED}**"
    words = (f"{heading(change, code)}.", change.risk and f"**{change.risk}**", affects(change, code))
    return " ".join(filter(None, words)) + (f"\n{block(change.lines, 'diff')}" if change.lines else "")


def _escape(prose: str) -> str:
    return re.sub(r"[\\`*_\[\]<>|~&$#]", r"\\\g<0>", _FOUND_IN_TEXT.sub("\u2060", prose))


def _fence(content: str, least: int) -> str:
    return "`" * max([least, *(len(run) + 1 for run in re.findall("`+", content))])


def _cut(value: str) -> str:
    value = masked(printable(value))
    return value if len(value) <= _LONGEST_TEXT else f"{value[:_LONGEST_TEXT]}…"
