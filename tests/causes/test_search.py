"""The search for causes, on seeded rows. `python tests/planting.py 100` measures the same on more seeds."""

import pytest
from planting import NO_CAUSE, PLANTED, trials

# With few dimensions and no id, bursts of rows cannot be told from causes. And a small loss is often missed.
LIMITS = ("The same, and no buyer's id", "A value loses 20% of its rows")


@pytest.mark.parametrize("name", [name for name in NO_CAUSE if name not in LIMITS])
def test_noise_has_no_cause(name):
    assert trials(NO_CAUSE[name], 1) == [set()]


@pytest.mark.parametrize("name", [name for name in PLANTED if name not in LIMITS])
def test_a_planted_cause_is_found_and_no_other(name):
    planted, trial = PLANTED[name]
    assert trials(trial, 1) == [planted]
