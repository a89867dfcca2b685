"""Finding the table in a sheet's rows of text."""
