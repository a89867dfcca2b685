"""A model as the evolver: one request to diagnose, one to attribute, and one to patch."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from evo.agents.backbone import Adviser
from evo.agents.prompts import render
from evo.errors import EvoError, suggest
from evo.evolve.attribute import Attribution, nodes_in_play, rules_and_documents
from evo.evolve.case import Case
from evo.evolve.diagnose import Signature, recurring_warnings, run_view, select_runs
from evo.ontology.names import slug
from evo.ontology.nodes import LAYERS, Constraint, Layer, Node
from evo.ontology.patch import Edit, Patch
from evo.privacy.leaks import Privacy
from evo.probe.metric_filters import filters_asked
from evo.probe.model_patch import edits_schema, read_patch, repair
from evo.tools.tool import parameters

MAX_SIGNATURES, MAX_RUNS, MAX_LESSONS = 3, 8, 30
WITH_REPLIES, REPLY_LENGTH = 2, 3000
_IDS = {"type": "array", "items": {"type": "string"}}
_SENTENCE = {"type": "string", "minLength": 1, "maxLength": 400}
_SIGNATURE = parameters(["name", "symptom", "questions"], name={"type": "string"}, symptom=_SENTENCE, questions=_IDS)
_DIAGNOSIS = parameters(["signatures"], signatures={"type": "array", "items": _SIGNATURE})


@dataclass
class ModelEvolver:
    adviser: Adviser
    layers: Sequence[Layer] = LAYERS

    @property
    def name(self) -> str:
        return self.adviser.name

    def diagnose(self, case: Case) -> Iterable[Signature]:
        shown, live = select_runs(case), case.live()
        known = rules_and_documents(case, [*shown["failed"], *shown["wasteful"], *shown["clean"]])
        if not shown["failed"] and not shown["wasteful"] and not live and not known["mined"]:
            return []
        outcomes = {outcome.question.id: outcome for outcome in case.outcomes}

        def accept(data: Any) -> list[Signature]:
            signatures = []
            for entry in data["signatures"][:MAX_SIGNATURES]:
                ids = dict.fromkeys(entry["questions"])
                if unknown := [id for id in ids if id not in outcomes]:
                    raise EvoError(f"There is no question `{unknown[0]}`.", suggest(unknown[0], outcomes))
                name, symptom = _safe_to_commit(case, entry["name"]), _safe_to_commit(case, entry["symptom"])
                signatures.append(Signature(slug(name), symptom, tuple(outcomes[id] for id in ids)))
            return signatures

        runs = {kind: [run_view(outcome, 0) for outcome in listed] for kind, listed in shown.items()}
        warnings = recurring_warnings(case.outcomes)
        failed = sum(outcome.mark.score < 1 for outcome in case.outcomes)
        counts = {"most": MAX_SIGNATURES, "asked": len(outcomes), "failed": failed}
        prompt = _prompt("diagnose", case, runs=runs, warnings=warnings, live=live, **counts, **known)
        return self._ask(case, prompt, "diagnose", _DIAGNOSIS, accept) or []

    def attribute(self, case: Case, signature: Signature) -> Iterable[Attribution]:
        def accept(data: Any) -> list[Attribution]:
            return [Attribution(signature, data["layer"], _safe_to_commit(case, data["hypothesis"]))]

        prompt = _prompt("attribute", case, **_about(case, signature))
        layer = {"type": "string", "enum": list(self.layers)}
        schema = parameters(["layer", "hypothesis"], layer=layer, hypothesis=_SENTENCE)
        return self._ask(case, prompt, "attribute", schema, accept) or []

    def patch(self, case: Case, attribution: Attribution) -> Patch:
        layer = attribution.layer
        partly_refused = Patch()  # If no repair succeeds, the loop still gates what is sound in the last attempt.
        asked: Counter[str] = Counter()

        def accept(data: Any) -> Patch:
            nonlocal partly_refused, asked
            asked |= filters_asked(data)
            patch, unreadable = read_patch(data, case.served, layer, list(_examples(case, data.get("examples", ()))))
            admitted = case.admit(patch, asked)
            if refused := [*unreadable, *admitted.refused]:
                partly_refused = admitted.patch
                raise repair(refused)
            case.vet(patch, layer)
            return patch

        schema = edits_schema(layer)
        schema["properties"]["remove"] = _IDS
        if layer == "content":
            schema["properties"]["examples"] = _IDS
        prompt = _prompt(f"patch_{layer}", case, attribution=attribution, **_about(case, attribution.signature))
        return self._ask(case, prompt, "patch", schema, accept) or partly_refused

    def _ask(self, case: Case, prompt: str, tool: str, schema: dict[str, Any], accept: Any) -> Any:
        def tell(why: str) -> None:
            case.tell(f"{self.name} gave no wholly usable reply at the step `{tool}`. {why}")

        return self.adviser.request(prompt, tool, schema, accept, tell)


def _prompt(name: str, case: Case, **values: Any) -> str:
    dialects = {source: case.served.sources.dialect(source) for source in case.served.sources}
    facts = {"offline": not case.evaluator.scorer.tests_meaning, "recurrence": case.recurrence, "dialects": dialects}
    return render(name, lessons=case.lessons[-MAX_LESSONS:], **facts, **values)


def _about(case: Case, signature: Signature) -> dict[str, Any]:
    """The prompt values that describe a signature. Only its first few runs come with the tools' replies."""
    runs = [
        run_view(outcome, REPLY_LENGTH if number < WITH_REPLIES else 0)
        for number, outcome in enumerate(signature.outcomes[:MAX_RUNS])
    ]
    live = [] if runs else case.live()
    return {"signature": signature, "runs": runs, "live": live} | nodes_in_play(case, signature)


def _examples(case: Case, ids: Iterable[str]) -> Iterable[Node]:
    """The example nodes for the questions that a model chose. Their SQL is the accepted SQL, never the model's."""
    questions = {question.id: question for question in case.questions if question.sql}
    for id in ids:
        if id not in questions:
            raise EvoError(f"`{id}` is no question with accepted SQL.", suggest(id, questions))
        yield questions[id].as_example()


def _safe_to_commit(case: Case, text: str) -> str:
    """A model's text as one printable line. Raises if it holds a personal value, since it goes into git."""
    text = " ".join("".join(character if character.isprintable() else " " for character in text).split())
    note = Edit(None, Constraint(id="note", kind="caveat", statement=text))
    privacy = Privacy(case.revision, case.served.sources)
    if leaks := privacy.leaks([note]) or privacy.local_leaks([note], case.served.graph.local_lists):
        column = next(iter(leaks.values()))
        raise EvoError(f"The text holds a value of the personal column {column}.", "Say it without that value.")
    return text
