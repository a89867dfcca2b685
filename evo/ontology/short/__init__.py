"""The short spelling of format 2: a table as a line for each column, and a metric or a rule in one place."""
