"""The two pieces of statistics that the dashboards need. SciPy would outweigh a function."""

import math
from statistics import NormalDist

_Z95 = NormalDist().inv_cdf(0.975)


def wilson_interval(hits: int, total: int) -> tuple[float, float]:
    """A 95% interval for a rate, which stays honest for small samples and rates near zero."""
    centre = (hits + _Z95**2 / 2) / (total + _Z95**2)
    margin = _Z95 * math.sqrt(hits * (total - hits) / total + _Z95**2 / 4) / (total + _Z95**2)
    return (centre - margin if hits else 0.0), (centre + margin if hits < total else 1.0)


def chance_of_excess(hits: int, total: int, other_hits: int, other_total: int) -> float:
    """Fisher's exact test, one-sided: the chance of `hits` or more if both rates were equal."""
    all_hits, everything = hits + other_hits, total + other_total
    arrangements = _log_choose(everything, all_hits)
    chance = 0.0
    for count in range(hits, min(total, all_hits) + 1):
        ways = _log_choose(total, count) + _log_choose(other_total, all_hits - count)
        term = math.exp(ways - arrangements)
        chance += term
        if count * everything > all_hits * total and term <= chance * 1e-12:
            break  # Past the mean, terms only shrink.
    return min(chance, 1.0)


def _log_choose(n: int, k: int) -> float:
    return math.lgamma(n + 1) - math.lgamma(k + 1) - math.lgamma(n - k + 1)
