"""Reading and editing evo.yaml."""

import math
import shlex
from dataclasses import dataclass, field
from typing import Any, Literal

from evo.errors import EvoError
from evo.ontology.codec import encode
from evo.sources.protocol import SourceConfig
from evo.workspace.yaml_edit import edit_document
from evo.workspace.yaml_text import FORMAT, load_versioned, read_as

CONFIG = "evo.yaml"
_NEW = f"# Where the data is. Keep secrets out: write ${{ENV_VAR}} in a url.\nversion: {FORMAT}\nsources:\n"


@dataclass(frozen=True, kw_only=True)
class Limits:
    """The limits on each query that an agent runs."""

    seconds: float = 30
    rows: int = 100  # In a reply.
    result_rows: int = 100_000  # In a result that is kept.


@dataclass(frozen=True, kw_only=True)
class GateSettings:
    margin: float = 0.01  # The paper's τ: the least gain in mean score that counts.
    alpha: float = 0.1  # The level of the sign test on fresh samples.
    samples: int = 5
    match: Literal["lenient", "strict"] = "lenient"  # `strict` is BIRD's rule.
    judge: str = ""  # The model that marks checklists. By default, the backbone.


@dataclass(frozen=True, kw_only=True)
class Budget:
    """The limits on each answer of a backbone, and on how many run at once."""

    turns: int = 20
    tokens: int = 200_000
    call_seconds: float = 600
    parallel: int = 4


@dataclass(frozen=True, kw_only=True)
class AgentConfig:
    """The user's own agent, as `agent:NAME`."""

    command: tuple[str, ...]
    seconds: float = 600


@dataclass(frozen=True, kw_only=True)
class Config:
    sources: dict[str, SourceConfig] = field(default_factory=dict)
    limits: Limits = Limits()
    gate: GateSettings = GateSettings()
    budget: Budget = Budget()
    agents: dict[str, AgentConfig] = field(default_factory=dict)
    embeddings: str = ""  # A sentence model for `browse`: a folder, or a name on the Hugging Face hub.
    log_calls: bool = True  # Whether `evo serve` writes to trajectories/live/.


def read_config(raw: bytes) -> Config:
    data: Any = load_versioned(raw, CONFIG)
    config = read_as(Config, data, CONFIG)
    for name, source in config.sources.items():
        if bool(source.path) == bool(source.url):
            line = data["sources"].lines[name]
            raise EvoError(f"The source `{name}` needs either `path` or `url`.", "Give it one.", file=CONFIG, line=line)
        if source.max_gb is not None and not 0 < source.max_gb < math.inf:
            line = data["sources"][name].lines["max_gb"]
            raise EvoError(f"`max_gb` is {source.max_gb:g}.", "Make it more than 0.", file=CONFIG, line=line)
    for section in ("limits", "gate", "budget"):
        for name, value in (data.get(section) or {}).items():
            if isinstance(value, int | float) and value <= 0:
                line = data[section].lines[name]
                raise EvoError(f"`{section}.{name}` is {value}.", "Make it more than 0.", file=CONFIG, line=line)
    return config


def choices(config: Config) -> dict[str, str]:
    """The settings that need the user's trust, by their dotted keys: URLs, paths, commands and models."""
    settings = {}
    for name, source in config.sources.items():
        for key in ("url", "path", "dbt"):
            settings[f"sources.{name}.{key}"] = getattr(source, key)
    for name, agent in config.agents.items():
        settings[f"agents.{name}.command"] = shlex.join(agent.command)
    settings["embeddings"] = config.embeddings
    settings["gate.judge"] = config.gate.judge
    return {key: value for key, value in settings.items() if value}


def with_sources(raw: bytes | None, sources: dict[str, SourceConfig]) -> bytes:
    """evo.yaml with these sources added. An entry that is there keeps the settings that the new one lacks."""
    from ruamel.yaml.scalarstring import SingleQuotedScalarString

    def quoted(value: Any) -> Any:
        return SingleQuotedScalarString(value) if isinstance(value, str) and not value[:1].isalpha() else value

    def add(document: Any) -> None:
        listed = document["sources"] = document.get("sources") or {}
        for name, source in sources.items():
            entry = listed.setdefault(name, {})
            entry.update({key: quoted(value) for key, value in encode(source).items() if entry.get(key) != value})

    return edit_document(raw or _NEW.encode(), CONFIG, add)
