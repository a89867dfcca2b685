"""One module for each format that `evo import` reads."""
