"""Where a domain's OWL file comes from: a folder of predictions, or evo's builder and export."""

from collections.abc import Callable
from pathlib import Path

from evo.agents.backbone import Adviser
from evo.bench.benchmark import find, read_json
from evo.bench.cq2onto.builder import build_by_model, build_by_rules
from evo.errors import EvoError
from evo.interop.exports import owl
from evo.wording import listed
from evo.workspace.config import Config
from evo.workspace.workspace import Workspace

# From a domain's name, and where to tell what was left out, to its OWL file.
Predictor = Callable[[str, Callable[[str], None]], Path | None]
_SUFFIXES = (".owl", ".rdf", ".ttl")


def from_files(folder: Path) -> Predictor:
    files = sorted(path for path in folder.resolve().glob("**/*") if path.suffix.lower() in _SUFFIXES)
    if not files:
        raise EvoError("It holds no OWL file.", "Name a folder with a DOMAIN_*.owl for each domain.", file=folder)

    def predict(domain: str, tell: Callable[[str], None]) -> Path | None:
        paths = [path for path in files if path.stem == domain or path.stem.startswith(f"{domain}_")]
        if len(paths) > 1:
            names = listed((str(path.relative_to(folder.resolve())) for path in paths), 3)
            raise EvoError(f"It holds several ontologies of {domain}: {names}.", "Name one run's folder.", file=folder)
        return paths[0] if paths else None

    return predict


def from_builder(benchmark: Path, output: Path, adviser: Adviser | None) -> Predictor:
    """Build each ontology from its questions alone, and export it into `output`."""

    def predict(domain: str, tell: Callable[[str], None]) -> Path:
        questions = _questions(find(benchmark, f"**/{domain}_cq2onto_cqs.json")[0])
        path = output / "ontology" / f"{domain}_ontology.ttl"
        path.parent.mkdir(parents=True, exist_ok=True)
        sources = Workspace(output).sources(Config())
        built = build_by_model(questions, sources, adviser) if adviser else build_by_rules(questions, sources)
        for id, why in built.refused:
            tell(f"Left out `{id}`: {why}")
        path.write_text(owl.write(built.revision.ontology, sources).text, encoding="utf-8")
        return path

    return predict


def _questions(path: Path) -> list[str]:
    entries = read_json(path, list)
    if not entries or not all(isinstance(entry, dict) and isinstance(entry.get("value"), str) for entry in entries):
        raise EvoError("Expected a list of questions, each with its text as `value`.", "See docs/bench.md.", file=path)
    return [entry["value"] for entry in entries]
