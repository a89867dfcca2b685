"""Which skills a question calls for, and what `browse` and `resolve` say of one."""

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from textwrap import shorten

from evo.graph.served import Served
from evo.ontology.nodes import Skill
from evo.reply import Reply
from evo.text.words import Word, stems, words

MAX_SKILLS, MAX_SUMMARY = 2, 160
MIN_SHARED = 2  # Words of a description.


def skills_for(served: Served, question: str) -> list[Skill]:
    """The skills that the question calls for, those that match most of its words first."""
    said = words(question)
    matched = [(_words_matched(skill, said), skill) for skill in served.tool_layer.active(Skill).values()]
    return [skill for count, skill in sorted(matched, key=lambda pair: -pair[0]) if count][:MAX_SKILLS]


def _words_matched(skill: Skill, said: list[Word]) -> int:
    """How many words call for a skill: all of its name or of a trigger, or else enough of its description."""
    asked = {word.stem for word in said}
    phrases = _phrases(skill.id, skill.triggers)
    counts = [len(phrase) for phrase in phrases if all(any(choice <= asked for choice in part) for part in phrase)]
    if not skill.triggers:
        subject = {word.stem for word in said if word.may_be_jargon}
        shared = subject.intersection(stems(skill.description))
        if len(shared) >= max(MIN_SHARED, len(subject) / 2):
            counts.append(len(shared))
    return max(counts, default=0)


@lru_cache(maxsize=1024)
def _phrases(name: str, triggers: str) -> list[list[list[set[str]]]]:
    """The name and each trigger as its parts. A part lists its choices, which slashes separate, each as its stems."""
    phrases = [" ".join(word.written for word in words(name) if not word.is_filler), *triggers.split(",")]
    return [[_choices(part) for part in phrase.split()] for phrase in phrases]


def _choices(part: str) -> list[set[str]]:
    return list(filter(None, ({word.stem for word in words(choice)} for choice in part.split("/"))))


def calling_words(skills: Sequence[Skill]) -> set[str]:
    """The stems in these skills' names and triggers. A brief must not say that nothing is known of them."""
    return {stem for skill in skills for stem in stems(f"{skill.id} {skill.triggers}")}


def pointers(skills: Sequence[Skill]) -> str:
    """The lines with which a brief starts."""
    return "".join(f"Skill {skill.id} (resolve it for the steps): {_summary(skill)}\n" for skill in skills)


def with_pointers(reply: Reply, skills: Sequence[Skill]) -> Reply:
    if not skills:
        return reply
    listed = [{"id": skill.id, "description": _summary(skill)} for skill in skills]
    return replace(reply, text=pointers(skills) + reply.text, data=reply.data | {"skills": listed})


def _summary(skill: Skill) -> str:
    first_sentence, stop, _ = " ".join(skill.description.split()).partition(". ")
    return shorten(first_sentence + stop, MAX_SUMMARY, placeholder=" …")


def in_full(skill: Skill) -> str:
    return f"Skill {skill.id}: {' '.join(skill.description.split())}\n{skill.steps.strip()}"
