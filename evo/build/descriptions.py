"""Descriptions from a `database_description` folder beside a database, as BIRD ships them: one CSV file a table."""

from dataclasses import replace
from pathlib import Path

from evo.sources.protocol import Location, TableInfo
from evo.sources.tabular import read_records


def description_files(location: Location) -> dict[str, Path]:
    """By the table's name in lower case."""
    found = (location.path.parent / "database_description").glob("*.csv") if location.config.path else ()
    return {path.stem.lower(): path for path in found if path.is_file()}


def described(info: TableInfo, file: Path | None) -> tuple[TableInfo, dict[str, str]]:
    """The table with a comment for each column that had none, and the columns' names as the file spells them out."""
    records = read_records(file.read_bytes(), file) if file else []
    rows = {row.get("original_column_name", "").strip().lower(): row for _, row in records}
    columns, names = [], {}
    for column in info.columns:
        row = {key: " ".join(text.split()) for key, text in rows.get(column.name.strip().lower(), {}).items()}
        said = dict.fromkeys(
            row[key].rstrip(".") for key in ("column_description", "value_description") if row.get(key)
        )
        columns.append(replace(column, comment=column.comment or ". ".join(said)))
        if row.get("column_name"):
            names[column.name] = row["column_name"]
    return replace(info, columns=tuple(columns)), names
