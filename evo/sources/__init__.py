"""The user's data, read through one small protocol."""
