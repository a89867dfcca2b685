"""How `browse` ranks: each setting's default and meaning."""

WEIGHTS: dict[str, tuple[bool | float, str]] = {
    "browse.name": (1.0, "Weight of a match in a term's name."),
    "browse.alias": (1.0, "Weight of a match in an alias."),
    "browse.definition": (0.4, "Weight of a match in a definition."),
    "browse.value": (1.0, "Weight of a match in a stored value. At 0, no value is looked up."),
    "browse.example": (1.0, "Weight of the tables and columns that similar examples use."),
    "browse.source": (1.0, "How firmly the likeliest source is preferred."),
    "browse.table": (1.0, "How firmly the likeliest tables are preferred."),
    "browse.join": (1.0, "Weight of join keys against other columns."),
}
