"""`evo probe --renamed`: carrying all that is known of a table or a column to its new name."""
