"""The values of the columns that name things, such as regions or products. They are kept in .evo/, never in git."""

import json
import re
from collections.abc import Collection, Mapping
from contextlib import suppress

from evo.probe.tables import MAX_CODE_LENGTH
from evo.sources.profile import MAX_CODES, PEEK_ROWS, STAND_INS, ColumnProfile, TableProfile
from evo.text.english import MONTH_NAMES, vocabulary
from evo.workspace.disk import replacing
from evo.workspace.workspace import Workspace

Labels = Mapping[str, Mapping[str, list[str]]]  # By a table's id, and then by a column's name.
_FILE = "labels.json"
_DAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
# Words that lists about different things have in common.
_GENERIC = vocabulary("""
    yes no true false on off ok none other others misc all any both total default custom standard basic premium pro plus
    free trial normal regular special general unspecified not applicable available unavailable male female
    active inactive enabled disabled open opened closed new old pending queued scheduled started running in progress
    processing processed waiting hold paused blocked stopped suspended complete completed incomplete done finished
    resolved solved success successful succeeded fail failed failure error warn warning info debug fatal pass passed
    draft submitted review approved accepted rejected declined denied confirmed published archived deleted removed
    created updated insert create update delete read write cancelled canceled expired paid unpaid overdue refunded void
    sent received shipped delivered returned valid invalid won lost very low medium mid high critical urgent major minor
    small large big short long good bad poor fair excellent average positive negative neutral first second third one two
    three four five primary secondary internal external public private manual automatic admin user guest owner member
    red amber yellow green blue black white orange bronze silver gold platinum xs xl xxl level tier type class
    group grade hour day week month quarter year hourly daily weekly monthly quarterly yearly annual
    fy cy wk am pm utc
""") | {name[:length] for name in (*MONTH_NAMES, *_DAYS) for length in (3, 4, len(name))}
_WORD = re.compile(r"[^\W\d_]{2,}|[^\W\d_\x00-\x7f]")


def folded(value: str) -> str:
    return " ".join(value.casefold().split())


def is_telling(value: str) -> bool:
    """Whether two lists hardly share a value by chance. Numbers, dates, `Q1`, `P2` and `open` tell nothing."""
    return folded(value) not in STAND_INS and any(word not in _GENERIC for word in _WORD.findall(value.casefold()))


def labels_of(profile: TableProfile) -> dict[str, list[str]]:
    """All the values of a short list, and those in the first rows of a column that is unique."""
    labels = {}
    for name, column in profile.columns.items():
        if _may_hold_labels(profile, column):
            values = sorted({value for value in column.seen if isinstance(value, str) and value.strip()})
            if len(values) > 1 and any(map(is_telling, values)):
                labels[name] = values
    return labels


def _may_hold_labels(profile: TableProfile, column: ColumnProfile) -> bool:
    if column.kind != "text" or column.personal or column.longest > MAX_CODE_LENGTH:
        return False
    return column.distinct <= MAX_CODES or profile.rows <= PEEK_ROWS or profile.unique(column.name)


def read_labels(workspace: Workspace, sources: Collection[str]) -> Labels:
    """With one source there is nothing to compare them with, and none are kept."""
    if len(sources) > 1:
        with suppress(OSError, ValueError, AttributeError, TypeError):
            tables = json.loads(workspace.own_cache(_FILE).read_bytes())
            return {id: {name: list(map(str, own)) for name, own in table.items()} for id, table in tables.items()}
    return {}


def write_labels(workspace: Workspace, labels: Labels) -> None:
    with suppress(OSError):
        if not labels:
            workspace.own_cache(_FILE).unlink(missing_ok=True)
            return
        with replacing(workspace.own_cache(_FILE)) as draft:
            draft.write_text(json.dumps(labels), encoding="ascii")
