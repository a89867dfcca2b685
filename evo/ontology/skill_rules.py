"""What a skill may hold: the limits of the Agent Skills format, and nothing that a client would act on by itself."""

import re
import unicodedata
from collections.abc import Collection, Iterator

from evo.ontology.nodes import Skill

MAX_NAME = 64
# The first two are the format's. The steps must leave room for terms in a reply of `resolve`.
LIMITS = {"description": 1024, "compatibility": 500, "license": 500, "triggers": 2000, "steps": 8000}
# A name in backticks, which may be that of a term.
NAMED = re.compile(r"(?<!`)`([^\W\d][\w.:%-]*)`(?!`)")

_NAME = re.compile(r"[a-z0-9]+(-[a-z0-9]+)*")
_COMMAND = re.compile(r"!`|!\{|(```|~~~)[ \t]*!")
_FILE = re.compile(r"""(?<!\S)@["~./\\]\S*|(?<!\S)@\S*[./\\]\w\S*""")
_PLACEHOLDER = re.compile(r"\$\{[^}]*\}|\$\w+(\[\d+\])?")
_CONFLICT = re.compile(r"^(<{7}|>{7})( .*)?$", re.MULTILINE)
_JOINERS = "\u200c\u200d"  # Some scripts cannot be spelled without them.

Fault = tuple[str, str, str]  # The field, the cause and the fix.


def skill_faults(skill: Skill, tools: Collection[str]) -> Iterator[Fault]:
    if len(skill.id) > MAX_NAME or not _NAME.fullmatch(skill.id) or skill.id in tools:
        fix = f"Use up to {MAX_NAME} lower-case letters, digits and single hyphens, and no built-in tool's name."
        yield "id", f"`{skill.id}` cannot name a skill.", fix
    if skill.status != "rejected":
        if not skill.description.strip():
            yield "description", f"The skill `{skill.id}` has no description.", "Say what it does, and when to use it."
        if not skill.steps.strip():
            yield "steps", f"The skill `{skill.id}` has no steps.", "Write them below the front matter."
    for name, limit in LIMITS.items():
        text, subject = getattr(skill, name), f"The `{name}` of the skill `{skill.id}`"
        if len(text) > limit:
            yield name, f"{subject}: over {limit:,} characters.", "Shorten the text."
        elif fault := _not_prose(text):
            yield name, f"{subject}: {fault[0]}", fault[1]


def _not_prose(text: str) -> tuple[str, str] | None:
    """The cause and the fix, if a client would act on some of this text, or a reviewer could not see all of it."""
    # A client fills in placeholders first, and an empty one could bring the halves of a marker together.
    for reading in (text, _PLACEHOLDER.sub("", text)):
        if marker := _COMMAND.search(reading):
            return f"some clients run what follows {marker[0]} in a shell.", "A skill is prose only: take the `!` out."
        if marker := _FILE.search(reading):
            return f"some clients read {marker[0][:60]} as a file to attach.", "Take the `@` out, or use backticks."
    if _CONFLICT.search(text):
        return "a line is a marker of a merge conflict.", "Delete it."
    for character in text:
        if unicodedata.category(character) in ("Cc", "Cf") and character not in f"\n\t{_JOINERS}":
            return f"the character U+{ord(character):04X} cannot be seen in a review.", "Delete it."
    return None
