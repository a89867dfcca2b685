"""What the page's search needs, to find what `browse` finds: its stems, its synonyms and its weights."""

from collections import defaultdict

from evo.graph.served import Served
from evo.privacy.masking import masked
from evo.review.report.shown import Json
from evo.search import spelling as browse
from evo.search.index import index_of
from evo.text.english import FILLER
from evo.text.words import stems


def labels(served: Served) -> dict[str, list[str]]:
    """By a term's id, the stems of each name under which `browse` knows it."""
    index = index_of(served)
    stems_of: dict[int, list[str]] = defaultdict(list)
    for position, stem in enumerate(index.words):
        for label in index.labels.texts.at(position):
            stems_of[label].append(stem)
    found: dict[str, list[str]] = defaultdict(list)
    for label, own in stems_of.items():
        found[index.term_ids[index.label_term[label]]].append(" ".join(own))
    return found


def searchable(*texts: str) -> str:
    return " ".join(dict.fromkeys(stem for text in texts for stem in stems(masked(text))))


def spelling() -> Json:
    return {
        "filler": sorted(FILLER),
        "related": browse.related_stems(),
        "weights": {"typo": browse.TYPO, "inside": browse.INSIDE, "shortened": browse.SHORTENED},
    }
