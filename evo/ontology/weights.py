"""How `browse` ranks: each setting's default and meaning."""

WEIGHTS: dict[str, tuple[bool | float, str]] = {
    "browse.name": (1.0, "Weight of a match in a term's name."),
    "browse.alias": (1.0, "Weight of a match in an alias."),
    "browse.definition": (0.3, "Weight of a match in a definition."),
    "browse.example": (1.0, "Weight of the columns that similar examples use."),
}
