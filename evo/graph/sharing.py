"""What is written about one shard holds for its family, whichever shard's term stands for that today."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import replace
from functools import cached_property

from evo.graph.sharded import Sharded
from evo.ontology.names import Table
from evo.ontology.nodes import Constraint, Mapping, Node, Relation, Term
from evo.ontology.ontology import Ontology
from evo.ontology.shards import dated
from evo.text.deprecation import is_deprecated

_MEASURED = ("grain", "history", "observation")  # What a probe finds in one shard's rows may be false of another's.


class Sharing:
    """Gives nodes as they are served. The files keep what their authors wrote."""

    def __init__(self, ontology: Ontology, sharded: Sharded) -> None:
        self._ontology, self._sharded = ontology, sharded

    def terms(self, terms: dict[str, Term]) -> dict[str, Term]:
        """Each term of a main shard gets the other shards' names for it, and a definition if it has none."""
        shared = {}
        for id, namesakes in self._namesakes.items():
            if id not in terms:
                continue
            main, others = terms[id], [terms[other] for other in namesakes if other != id and other in terms]
            names = [other.name for other in others if other.name != main.name and not dated(other.name)]
            aliases = dict.fromkeys([*main.aliases, *names, *(alias for other in others for alias in other.aliases)])
            definitions = (other.definition for other in others if not is_deprecated(other.definition))
            definition = main.definition or next(filter(None, definitions), "")
            shared[id] = replace(main, aliases=tuple(aliases), definition=definition)
        return terms | shared if shared else terms

    def rules(self, rules: dict[str, Constraint]) -> dict[str, Constraint]:
        """Each rule on a shard also applies to the others that have terms."""
        if not self._sharded.families:
            return rules
        kept = (rule for rule in rules.values() if not self._is_rejected(rule))
        return {rule.id: rule if self._is_of_one_shard(rule, rules) else self._widened(rule) for rule in kept}

    def joins(self, relations: Collection[Relation]) -> Collection[Relation]:
        """Each join of a shard comes a second time, under the same id, for a main shard that lacks it."""
        if not self._sharded.families:
            return relations
        joins = [relation for relation in relations if relation.join and not self._is_rejected(relation)]
        known = set(map(_ends, joins))
        main_id = self._sharded.main_id
        moved = (replace(join, from_=main_id(join.from_), to=main_id(join.to)) for join in joins)
        return [*joins, *{_ends(join): join for join in moved if _ends(join) not in known}.values()]

    def _is_of_one_shard(self, rule: Constraint, rules: dict[str, Constraint]) -> bool:
        """Whether it tells of one shard's rows, or the main shard has the same rule."""
        main_id = self._sharded.main_id(rule.id)
        twin = rules.get(main_id) if main_id != rule.id else None
        if twin and (twin.filter, twin.columns, twin.take) == (rule.filter, rule.columns, rule.take):
            return True
        return rule.kind in _MEASURED and rule.id.startswith(rule.applies_to)

    def _widened(self, rule: Constraint) -> Constraint:
        main = self._named_family(rule)
        if main and (not rule.applies_to or self._sharded.main_id(rule.applies_to[0]).startswith(main.id)):
            # A rule that names no table is about whichever shard is read.
            rule = replace(rule, applies_to=rule.applies_to or (main.id,), catalog="", schema="", table="")
        return replace(rule, applies_to=self._in_all(rule.applies_to), joined_to=self._in_all(rule.joined_to))

    def _named_family(self, rule: Constraint) -> Table | None:
        """The main shard, if the rule names a shard as its table."""
        if not rule.table:
            return None
        source = rule.source or "".join(rule.applies_to[:1]).partition(".")[0]
        return self._sharded.family_of(Table(source, rule.table, rule.schema, rule.catalog))

    def _in_all(self, ids: Iterable[str]) -> tuple[str, ...]:
        """These ids, and after them those of the same things in other shards."""
        others = (other for id in ids for other in self._namesakes.get(self._sharded.main_id(id), ()))
        return tuple(dict.fromkeys([*ids, *others]))

    def _is_rejected(self, node: Node) -> bool:
        return self._sharded.main_id(node.id) in self._rejected

    @cached_property
    def _rejected(self) -> set[str]:
        return {self._sharded.main_id(node.id) for node in self._ontology if node.status == "rejected"}

    @cached_property
    def _namesakes(self) -> dict[str, list[str]]:
        """By its id in the main shard, all the ids of a term or a mapping that several shards have."""
        if not self._sharded.families:
            return {}
        groups = defaultdict(list)
        for id in (*self._ontology.all(Term), *self._ontology.all(Mapping)):
            groups[self._sharded.main_id(id)].append(id)
        return {id: group for id, group in groups.items() if len(group) > 1}


def _ends(relation: Relation) -> tuple[object, ...]:
    assert relation.join
    return relation.from_, relation.join.from_columns, relation.to, relation.join.to_columns
