"""The total for a whole archive, and its interval, from a sample of its blocks.

This is a regression estimator under Poisson sampling. Each block has several guesses at its size, whose
totals are known. The sample shows which blend of them fits, and corrects what the blend misses.
"""

import math
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]

CONFIDENCE = 0.95
NORMAL_QUANTILE = NormalDist().inv_cdf((1 + CONFIDENCE) / 2)

# A kind of block that occurs three times in the average sample is missing from one sample in twenty.
UNSEEN = 3 / NORMAL_QUANTILE


@dataclass(frozen=True)
class Estimate:
    value: float
    low: float
    high: float


def estimate_total(sizes: Array, guesses: Array, chances: Array, totals: Array, errors: Array) -> Estimate:
    """Estimate the sum of `sizes` over all blocks.

    Each sampled block has a size, a row of guesses, its chance of being drawn, and the error that its
    guesses may well have. `totals` sums the guesses over all blocks; the last guess is a block's raw size,
    which nothing exceeds.
    """
    # SciPy takes a second to load, which every other `fslab` command would pay.
    from scipy import optimize, special

    ceiling = float(totals[-1])
    if not len(sizes):
        return Estimate(ceiling, 0.0, ceiling)
    # A residual adds its square, times this squared, to the variance. The small term keeps blocks that
    # were certain to be drawn in the fit.
    reach = np.sqrt(1 - chances + 1e-6) / chances
    design = guesses * reach[:, None]
    blend = optimize.nnls(design, sizes * reach, maxiter=1000)[0]
    residuals = sizes - guesses @ blend
    value = min(max(float(totals @ blend + np.sum(residuals / chances)), 0.0), ceiling)

    # Judge each block by a fit without it. Allow too for blocks that are off but were not drawn.
    used = design[:, blend > 0]
    leverage = np.minimum(np.sum(used * np.linalg.pinv(used).T, axis=1), 0.9)
    unseen = UNSEEN * np.sqrt(np.mean((errors * reach) ** 2))
    shares = np.append(residuals * reach / (1 - leverage), unseen) ** 2
    # Satterthwaite: when a few blocks supply the variance, it is itself uncertain.
    freedom = max(3.0, shares.sum() ** 2 / np.sum(shares**2))
    margin = float(special.stdtrit(freedom, (1 + CONFIDENCE) / 2) * np.sqrt(shares.sum()))
    return Estimate(value, max(value - margin, 0.0), min(value + margin, ceiling))


def scale_up(
    part: Estimate, seen: float, whole: float, stride: int, scatter: float, largest: float
) -> Estimate:
    """Estimate the total over all blocks from `part`, the total over one block in every `stride`.

    This is a ratio estimator. Uncompressed, those blocks take `seen`, all take `whole`, and none takes more
    than `largest`. `scatter` sums the squares of their residuals. The variance is that of independent draws,
    which overstates it if neighbouring blocks are alike.
    """
    growth = whole / seen
    value = part.value * growth
    unseen = UNSEEN * largest
    reading = NORMAL_QUANTILE * max(growth, stride) * math.sqrt((1 - 1 / stride) * (scatter + unseen**2))
    margin = math.hypot(reading, growth * max(part.high - part.value, part.value - part.low))
    return Estimate(value, max(value - margin, 0.0), min(value + margin, max(whole, value)))
