"""The binomial distribution. Importing SciPy for it would take a twelfth of a weekly run."""

import math


def at_most(successes: int, trials: int, chance: float) -> float:
    """Compute the probability of so many successes or fewer. `chance` lies strictly between 0 and 1.

    Examples
    --------
    >>> round(at_most(1, 3, 0.5), 9)
    0.5
    """

    def exactly(count: int) -> float:
        ways = math.lgamma(trials + 1) - math.lgamma(count + 1) - math.lgamma(trials - count + 1)
        return math.exp(ways + count * math.log(chance) + (trials - count) * math.log1p(-chance))

    return sum(map(exactly, range(successes + 1)))
