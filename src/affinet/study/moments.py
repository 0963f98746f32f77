"""Running means and variances, and the Monte Carlo errors and 95% intervals that follow."""

import math
from dataclasses import dataclass
from typing import NamedTuple

Z = 1.96

# From this many values on, their range all but surely holds their expectation.
ENOUGH_FOR_RANGE = 10


class Estimate(NamedTuple):
    """A field is None where there are too few replicates for it."""

    estimate: float | None = None
    mcse: float | None = None
    lower: float | None = None
    upper: float | None = None
    replicates: int = 0


@dataclass(slots=True)
class Moments:
    """Welford's update. The mean of 0s and 1s is exact.

    Measures are floats or Booleans, so a value that is no float is a share's, or a difference
    of two such.
    """

    count: int = 0
    floats: int = 0
    total: float = 0.0
    mean: float = 0.0
    squares: float = 0.0
    lowest: float = math.inf
    highest: float = -math.inf

    def add(self, value: float) -> None:
        step = value - self.mean
        self.count += 1
        self.floats += isinstance(value, float)
        self.total += value
        self.mean = self.total / self.count
        self.squares += step * (value - self.mean)
        if value < self.lowest:
            self.lowest = value
        if value > self.highest:
            self.highest = value

    @property
    def deviation(self) -> float:
        return math.sqrt(max(self.squares, 0) / (self.count - 1))

    @property
    def mcse(self) -> float:
        """If a share's replicates are all alike, the error is as if one had differed."""
        error = self.deviation / math.sqrt(self.count)
        return error if self.floats else error or 1 / self.count

    def as_mean(self) -> Estimate:
        # Only 0s and 1s reach this variance within that range.
        is_binary = (self.lowest, self.highest) == (0, 1) and math.isclose(
            self.squares, self.total * (1 - self.mean)
        )
        return self._within(self._wilson() if is_binary or not self.floats else self._normal())

    def as_difference(self) -> Estimate:
        return self._within(self._normal() if self.floats else self._bonett_price())

    def as_deviation(self) -> Estimate:
        if self.count < 2:
            return Estimate(replicates=self.count)
        return positive(self.deviation, 1 / math.sqrt(2 * (self.count - 1)), self.count)

    def as_root_mean(self) -> Estimate:
        """The Monte Carlo error is by the delta method."""
        if self.count < 2:
            return Estimate(math.sqrt(self.mean), replicates=self.count)
        relative_error = self.mean and self.mcse / (2 * self.mean)
        return positive(math.sqrt(self.mean), relative_error, self.count)

    def _within(self, interval: tuple[float, float]) -> Estimate:
        if self.count < 2:
            return Estimate(self.mean, replicates=self.count)
        return Estimate(self.mean, self.mcse, *interval, self.count)

    def _normal(self) -> tuple[float, float]:
        margin = Z * self.mcse if self.count > 1 else 0
        lower, upper = self.mean - margin, self.mean + margin
        if self.count < ENOUGH_FOR_RANGE:
            return lower, upper
        return max(lower, self.lowest), min(upper, self.highest)

    def _wilson(self) -> tuple[float, float]:
        """Wilson's score interval for a share."""
        size = self.count + Z**2
        centre = (self.total + Z**2 / 2) / size
        margin = Z * math.sqrt(self.total * (1 - self.mean) + Z**2 / 4) / size
        return centre - margin if self.total else 0, centre + margin if self.mean < 1 else 1

    def _bonett_price(self) -> tuple[float, float]:
        """For paired shares: the normal interval, after adding a discordant pair of each sign."""
        size = self.count + 2
        discordant = round(self.squares + self.total * self.mean) + 2
        centre = self.total / size
        margin = Z * math.sqrt((discordant / size - centre**2) / size)
        return max(centre - margin, -1), min(centre + margin, 1)


def positive(value: float, relative_error: float, count: int, less: float = 0) -> Estimate:
    """``value − less``, with an interval that is symmetric in the logarithm of ``value``."""
    factor = math.exp(Z * relative_error)
    ends = value / factor - less, value * factor - less
    return Estimate(value - less, value * relative_error, *ends, count)
