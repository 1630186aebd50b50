import math

import numpy as np
import pytest

from fslab.analysis import stats
from fslab.analysis.claims import Finding
from fslab.analysis.stats import Estimate


def test_the_median_interval_of_seven_is_their_range():
    # Leaving out one more from each end would cover only 1 - 16/128.
    assert stats.median([5, 1, 4, 2, 7, 3, 6]) == Estimate(4, 1, 7)


def test_too_few_samples_give_no_answer():
    assert math.isnan(stats.median([1, 2, 3]).low)
    assert stats.ratio([9, 9, 9], [1, 1, 1]).above(1) is None
    assert stats.contenders({"a": [9, 9], "b": [1, 1]}) == ["a", "b"]


def test_ratio_intervals_cover_the_truth_about_as_often_as_they_claim():
    noise = np.random.default_rng(1).lognormal(0, 0.3, (300, 2, 7))
    intervals = [stats.ratio(2 * top, bottom) for top, bottom in noise]
    assert np.mean([each.low <= 2 <= each.high for each in intervals]) > 0.92


def test_noise_among_ten_equals_rarely_names_a_winner_and_a_real_lead_does():
    trials = np.random.default_rng(2).lognormal(0, 0.2, (30, 10, 7))
    assert sum(len(stats.contenders(dict(enumerate(trial)))) == 1 for trial in trials) <= 1
    groups = dict(enumerate(trials[0])) | {"fast": trials[1][0] * 4}
    assert stats.contenders(groups) == ["fast"]


def test_an_interval_that_allows_both_answers_gives_neither():
    assert [Estimate(1, *ends).within(0.9, 1.1) for ends in [(0.95, 1.05), (1, 1.2), (1.2, 1.3)]] == [
        True,
        None,
        False,
    ]
    assert [stats.all_of(True, other) for other in (True, None, False)] == [True, None, False]


def test_only_direct_evidence_supports_or_contradicts():
    def verdicts(evidence, **more):
        return [Finding("M1", "current", evidence, holds, **more).verdict for holds in (True, False, None)]

    assert verdicts("native") == ["supported", "contradicted", "inconclusive"]
    assert verdicts("analogue") == verdicts("modelled", input_evidence="native")
    assert verdicts("analogue") == ["consistent", "inconsistent", "inconclusive"]
    with pytest.raises(ValueError, match="kind of its input"):
        verdicts("modelled")
