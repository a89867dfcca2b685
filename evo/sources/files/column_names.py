"""What a column's name says of its values. It is asked only where the values can be read in two ways."""

import re

from evo.text.identifiers import words

_IDENTIFIERS = words(
    "id code key no nr ref reference sku serial sortcode zip zipcode postcode phone tel fax version ver release build "
    "revision firmware section clause chapter paragraph wbs icd diagnosis"
)
_AMOUNTS = words(
    "amount amt price cost fee total sum balance revenue sales paid payment tax value rate net gross debit credit "
    "salary discount qty quantity weight score hours percent pct ratio usd eur gbp betrag preis montant prix importe"
)
_DATE = re.compile(
    r"date|datum|fecha|time|valuta|birth|expir|(day|tag|ed)\b"
    r"|\b(on|at|when|due|dob|born|start|end|from|to|since|until|week|month|period|data|dt)\b"
)
_YEAR = re.compile(r"\b(year|yr|fy|period|time|jahr|jaar|annee|ano|anno|column)\b")
_BIRTH = re.compile(r"birth|\b(dob|born)\b|geburt|geboren|naissance|nacimiento")
_FUTURE = re.compile(r"expir|matur|\b(due|until|end|ends|renewal)\b")
# `date_key` and `days` hold other numbers, and `year_to_date` an amount.
_DAY_COUNT = re.compile(
    r"(?i:(?<!to[\W_])(?<![a-z])(date|datetime|timestamp|fecha)$|datum$|^day$|^date[\W_]of[\W_]|[\W_]at$|ed[\W_]on$)"
    r"|[a-z](?<!To)Date$"
)


def names_identifier(name: str) -> bool:
    parts = [word for word in words(name) if not word.isdigit()]
    if len(parts) == 1 and parts[0] == "no":  # Also the other answer to yes, and a gas.
        return name.strip().endswith(".")
    return bool(parts) and (parts[-1] in _IDENTIFIERS or parts[0] in ("id", "version"))


def names_amount(name: str) -> bool:
    return any(word in _AMOUNTS for word in words(name))


def names_date(name: str) -> bool:
    return bool(_DATE.search(" ".join(words(name))))


def names_year(name: str) -> bool:
    return bool(_YEAR.search(" ".join(words(name))))


def names_birth(name: str) -> bool:
    return bool(_BIRTH.search(" ".join(words(name))))


def names_future(name: str) -> bool:
    return bool(_FUTURE.search(" ".join(words(name))))


def names_day_count(name: str) -> bool:
    """Whether numbers under this name would be Excel's count of days."""
    return bool(_DAY_COUNT.search(name))
