"""Which predicted class or property stands for which gold one."""

from itertools import product

from evo.bench.cq2onto.vocabulary import Entity, Kind
from evo.bench.cq4oe import similarity

Alignment = dict[Entity, Entity]  # From predicted to gold, one to one.
THRESHOLDS: dict[Kind, float] = {"Class": 0.6, "ObjectProperty": 0.7, "DatatypeProperty": 0.7}


def by_spelling(gold: list[Entity], predicted: list[Entity]) -> Alignment:
    """The benchmark's greedy alignment within each kind, best pair first, but without its embedding."""
    pairs = []
    for wanted, given in product(gold, predicted):
        if wanted.kind == given.kind:
            pairs.append((similarity(wanted.name.lower(), given.name.lower(), None), wanted, given))
    alignment: Alignment = {}
    for alike, wanted, given in sorted(pairs, key=lambda pair: -pair[0]):
        if alike >= THRESHOLDS[wanted.kind] and given not in alignment and wanted not in alignment.values():
            alignment[given] = wanted
    return alignment
