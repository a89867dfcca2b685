"""Taking out of a probe's nodes the lists of values that do not look like codes. They are served from .evo/."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

from evo.ontology import nodes
from evo.ontology.names import Column, Role, owner_id, part_id
from evo.ontology.nodes import Evidence, Expect, Node, is_local_list
from evo.privacy.codes import look_like_codes
from evo.privacy.personal import configured_as_personal
from evo.sources.protocol import SourceConfig
from evo.workspace.local_lists import list_key, read_local_lists, write_local_lists
from evo.workspace.revision import Revision
from evo.workspace.workspace import Workspace


@dataclass
class ListScreen:
    """Decides on the code lists of one source."""

    config: SourceConfig
    revision: Revision
    lists: dict[str, list[str]] = field(default_factory=dict)  # The values that were taken out.
    warnings: list[str] = field(default_factory=list)

    def screened(self, found: list[Node]) -> list[Node]:
        """A table's nodes, with only the query left of each doubtful list."""
        doubtful = set(self._doubtful(found))
        return [self._kept_out(n) if n.id in doubtful and isinstance(n, Evidence) else n for n in found]

    def _doubtful(self, found: list[Node]) -> Iterator[str]:
        lists = {node.id: node.expect.listed for node in found if isinstance(node, Evidence) and node.expect.listed}
        if not lists:
            return
        mappings = {node.term: node for node in found if isinstance(node, nodes.Mapping)}
        for term, mapping in mappings.items():
            id = part_id(term, Role.CODES)
            # A JSON key goes by its own name, and by the setting of its column.
            stored = mapping if mapping.column else mappings.get(owner_id(term))
            if id not in lists or not stored:
                continue
            column = stored.place.column(stored.column)
            named = column if mapping.column else Column(column.table, term.rpartition(f":{Role.KEY}.")[2])
            if configured_as_personal(self.config, column) is not False and not look_like_codes(named, lists[id]):
                yield id

    def _kept_out(self, evidence: Evidence) -> Evidence:
        earlier = self.revision.ontology.get(evidence.id)
        if isinstance(earlier, Evidence) and earlier.expect.listed and self._is_relied_on(earlier):
            if not set(evidence.expect.listed) <= set(earlier.expect.listed) or not self._is_written(earlier):
                place = self.revision.locations[earlier.key]
                self.warnings.append(
                    f"{place.file}:{place.line}: the values of `{earlier.id}` do not look like codes. It is left as it"
                    " is, since a person wrote or cites it. Remove that, or list the column under `public` in evo.yaml."
                )
            return earlier
        self.lists[list_key(evidence)] = list(map(str, evidence.expect.listed))
        return replace(evidence, expect=Expect(runs=True), observed=None)

    def _is_written(self, evidence: Evidence) -> bool:
        return self.revision.lock.writers(evidence).get("expect") != "probe"

    def _is_relied_on(self, evidence: Evidence) -> bool:
        citing = self.revision.ontology.referrers.get(evidence.id, ())
        writers = (self.revision.lock.writers(node).get("evidence") for node in citing)
        return self._is_written(evidence) or "person" in writers


def store_lists(workspace: Workspace, revision: Revision, found: Mapping[str, list[str]]) -> None:
    """Write the lists that a probe has read, and keep those of the other tables. One that had failed is read again."""
    wanted = {list_key(node) for node in revision.ontology.all(Evidence).values() if is_local_list(node)}
    lists = {**read_local_lists(workspace), **found}
    write_local_lists(workspace, {key: values for key, values in lists.items() if values and key in wanted})


def local_terms(revision: Revision) -> list[str]:
    """The ids of the columns and JSON keys whose lists are not in git."""
    lists = filter(is_local_list, revision.ontology.all(Evidence).values())
    return sorted(evidence.id.rpartition(":")[0] for evidence in lists)


def taken_out(before: Revision, terms: Sequence[str]) -> list[str]:
    """Those of these terms whose lists were in git before."""
    earlier = {term: before.ontology.get(part_id(term, Role.CODES)) for term in terms}
    return [term for term, node in earlier.items() if isinstance(node, Evidence) and node.expect.listed]
