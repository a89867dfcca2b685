"""Numbers with more digits than a float keeps."""

from decimal import Decimal

import duckdb

_MAX_DIGITS = 38


def loses_digits(number: str) -> bool:
    """Whether a float would change a number. One that is itself a float, printed in full, loses nothing."""
    try:
        rounded = float(number)
        if number.lstrip("-").isdecimal():
            return abs(Decimal(number)) > 2**53
        if "e" in number.lower():  # As only floats are written.
            return False
        return Decimal(number) not in (Decimal(repr(rounded)), Decimal(f"{rounded:.17g}"))
    except (ValueError, ArithmeticError):
        return False


def exact_type(db: duckdb.DuckDBPyConnection, values: str) -> str:
    """The type that keeps each digit of the numbers that a query selects as text. Long whole numbers stay text."""
    [(whole, places, are_plain)] = db.execute(
        "SELECT max(length(ltrim(split_part(v, '.', 1), '-'))), max(length(split_part(v, '.', 2))), "
        rf"bool_and(regexp_full_match(v, '-?\d+(\.\d+)?')) FROM ({values}) t(v)"
    ).fetchall()
    return f"DECIMAL({_MAX_DIGITS}, {places})" if are_plain and 0 < places <= _MAX_DIGITS - whole else "VARCHAR"
