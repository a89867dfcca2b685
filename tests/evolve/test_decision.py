from random import Random

import pytest

from evo.evolve.decision import Pair, decide, sign_test
from evo.workspace.config import GateSettings

SETTINGS = GateSettings()


def pairs(fixed=0, broken=0, same=60):
    scores = [(0, 1)] * fixed + [(1, 0)] * broken
    moved = [Pair(f"q{n}", before, after, True) for n, (before, after) in enumerate(scores)]
    return moved + [Pair(f"s{n}", 1, 1, False) for n in range(same)]


def again(first):
    return lambda ids, sample: [pair for pair in first if pair.id in ids]


def never(ids, sample):
    raise AssertionError("fresh samples were paid for")


def test_the_sign_test_is_the_binomial_tail():
    assert (sign_test(0, 0), sign_test(4, 0), sign_test(8, 2)) == (1, 1 / 16, 56 / 1024)


@pytest.mark.parametrize(
    ("first", "verdict"),
    [
        (pairs(1, 0, 99), "accept"),
        (pairs(1, 0, 100), "inconclusive"),
        (pairs(2, 2), "inconclusive"),
        (pairs(), "inconclusive"),
        (pairs(1, 2), "reject"),
    ],
)
def test_without_noise_the_margin_decides(first, verdict):
    assert decide(first, None, SETTINGS).verdict == verdict


def test_a_lead_counts_only_if_fresh_samples_repeat_it():
    first = pairs(3)
    kept = decide(first, again(first), SETTINGS)
    assert (kept.verdict, kept.fixed, kept.delta) == ("accept", ("q0", "q1", "q2"), pytest.approx(3 / 63))
    lucky = decide(first, lambda ids, sample: [Pair(id, 1, 1, True) for id in ids], SETTINGS)
    assert (lucky.verdict, lucky.delta, lucky.fixed) == ("inconclusive", 0, ())


def test_fresh_samples_cover_every_question_whose_replies_differed():
    first = [*pairs(1), Pair("quiet", 1, 1, True)]
    truth = [Pair("q0", 0, 1, True), Pair("quiet", 1, 0, True)]
    assert decide(first, again(truth), SETTINGS).verdict == "inconclusive"


def test_a_loss_is_confirmed_only_when_that_is_asked_for():
    first = pairs(0, 2)
    unconfirmed = decide(first, never, SETTINGS)
    assert (unconfirmed.verdict, unconfirmed.confirmed_loss) == ("reject", False)
    assert decide(first, again(first), SETTINGS, confirm_loss=True).confirmed_loss


@pytest.mark.parametrize("noisy", [False, True])
def test_a_gain_on_seen_questions_cannot_hide_a_loss_on_unseen_ones(noisy):
    first = pairs(6, 1, 20)
    assert decide(first, again(first) if noisy else None, SETTINGS, unseen={"q6", "s0"}).verdict == "reject"


@pytest.mark.parametrize(("tokens", "verdict"), [(85, "accept"), (95, "inconclusive")])
def test_a_tenth_fewer_tokens_with_no_loss_passes_and_says_so(tokens, verdict):
    first = [Pair(f"q{n}", 1, 1, True, 100, tokens) for n in range(30)]
    decision = decide(first, again(first), SETTINGS)
    assert (decision.verdict, "fewer tokens" in decision.reason) == (verdict, verdict == "accept")


def test_luck_seldom_passes():
    rng = Random(2)

    def draw(ids, sample):
        return [Pair(id, rng.random() < 0.5, rng.random() < 0.5, True) for id in ids]

    verdicts = [decide(draw([str(n) for n in range(30)], 0), draw, SETTINGS).verdict for _ in range(400)]
    assert verdicts.count("accept") <= 0.05 * len(verdicts)
