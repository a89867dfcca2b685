"""One module for each format that `evo export` writes."""
