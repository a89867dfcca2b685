"""File sources without a workspace around them."""

from evo.sources.protocol import SourceConfig
from evo.sources.registry import Sources


def opened(path, seconds=30, **settings):
    """The source `s`, with its cache beside `path`."""
    config = SourceConfig(path=str(path), **settings)
    return Sources({"s": config}, path.parent / "work", path.parent / ".cache", seconds, print)["s"]


def saved(folder, name, content):
    (folder / name).parent.mkdir(parents=True, exist_ok=True)
    (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return folder / name


def names(source):
    return [str(info.table) for info in source.tables()]
