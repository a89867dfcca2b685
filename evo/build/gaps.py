"""What the `build` questions ask about that neither the ontology nor the data has a word for."""

from collections import Counter

from evo.ontology.nodes import Term
from evo.tools.ranking.text import stems, words
from evo.tools.values import Values
from evo.workspace.revision import Revision
from evo.workspace.workspace import Workspace

SHOWN = 12
# These ask for a calculation, not for a thing.
_CALCULATIONS = """number count total sum average mean maximum minimum highest lowest largest smallest greatest least
    fewest top first last different distinct percentage percent ratio share calculate ascending descending order sorted
    less greater higher lower above below one two three five ten state name indicate identify ever never both along
    together corresponding information"""


def candidate_words(question: str) -> dict[str, str]:
    """The words that may name a thing, by their stems."""
    said = (word for word in words(question) if not word.is_filler and word.folded[1:].isalpha())
    return {word.stem: word.folded for word in said if word.stem not in stems(_CALCULATIONS)}


def ungrounded(workspace: Workspace, revision: Revision) -> list[str]:
    """The words that recur in them, the most frequent first."""
    asked: Counter[str] = Counter()
    spellings: dict[str, str] = {}
    for question in revision.split("build"):
        said = candidate_words(question.question)
        asked.update(said.keys())
        spellings.update(said)
    terms = revision.ontology.active(Term).values() if asked else ()
    texts = (text for term in terms for text in (term.name, term.definition, *term.aliases))
    known = {stem for text in texts for stem in stems(text)}
    unknown = [stem for stem, count in asked.most_common(5000) if count > 1 and stem not in known]
    stored = {entry.key for entry in Values(workspace, revision.config).find(unknown)} if unknown else ()
    return [spellings[stem] for stem in unknown if stem not in stored][:SHOWN]
