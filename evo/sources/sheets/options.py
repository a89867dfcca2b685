"""What evo.yaml says of one file or sheet, and the words that ask for more."""

import json
import re
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from pathlib import Path

from evo.ontology.codec import decode, encode
from evo.sources.protocol import FileSettings, Location


@dataclass(frozen=True)
class SheetOptions:
    file: Path
    settings: FileSettings = field(default_factory=FileSettings)
    source: str = ""  # Empty for a file that is no source, such as a workload.
    key: str = ""  # What names it under `files`.

    @classmethod
    def of(cls, location: Location, file: Path, sheet: str = "") -> "SheetOptions":
        """A sheet's settings overrule its file's, and those the source's."""
        config, key = location.config, key_of(location, file)
        stated = encode(FileSettings(encoding=config.encoding, date_order=config.date_order, decimal=config.decimal))
        for pattern in sorted(config.files, key=lambda pattern: ("#" in pattern, "*" not in pattern)):
            if names(pattern, key) or (sheet and names(pattern, f"{key}#{sheet}")):
                stated |= encode(config.files[pattern])
        return cls(file, decode(FileSettings, stated), location.name, f"{key}#{sheet}" if sheet else key)

    def spelled(self, setting: str) -> str:
        """A setting of this file, as it is written under its source."""
        return f"`files: {{{in_yaml(self.key)}: {{{setting}}}}}`"

    def advice(self, setting: str, when: str) -> str:
        if not self.source:
            return ""
        return f"{when}, set {self.spelled(setting)} under the source `{self.source}` in evo.yaml."


def key_of(location: Location, file: Path) -> str:
    """A file's path in its source's folder, or its name if it is the whole source."""
    folder = location.path.absolute()
    return file.name if file == folder else file.relative_to(folder).as_posix()


def names(pattern: str, key: str) -> bool:
    return pattern.lower() == key.lower() or fnmatchcase(key.lower(), pattern.lower())


def in_yaml(name: str) -> str:
    return name if re.fullmatch(r"[A-Za-z][\w./-]*", name) else json.dumps(name, ensure_ascii=False)
