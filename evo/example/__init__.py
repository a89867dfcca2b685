"""A small invented company with the traps of a real warehouse."""
