"""Judge models against how alike tumors are to each other, in a space that holds both."""

from functools import cached_property

import numpy as np

from oncoalign._core.arrays.blocks import row_slices
from oncoalign._core.linalg.distances import distances
from oncoalign._utils.verdict_limits import FEWEST_NEIGHBORS, MIXED, MOST_TUMORS, NEIGHBORHOOD_SHARE, WIDEST_UNIT


def _thinned(points: np.ndarray) -> np.ndarray:
    return points[:: -(-len(points) // MOST_TUMORS)]


class RelativeDistance:
    """The coordinates of all tumors and all models. A sample with no place has a row of NaN."""

    def __init__(self, tumors: np.ndarray, models: np.ndarray) -> None:
        self.tumors, self.models = tumors, models
        self.placed = ~np.isnan(tumors).any(axis=1)
        self._landmarks = _thinned(tumors[self.placed])

    def _radii(self, points: np.ndarray) -> np.ndarray:
        """Return the radius of each point's neighbourhood among the tumors."""
        n = len(self._landmarks)
        k = min(max(FEWEST_NEIGHBORS, round(NEIGHBORHOOD_SHARE * n)), n - 1)
        return np.partition(distances(points, self._landmarks), k, axis=1)[:, k]

    @cached_property
    def widest_unit(self) -> float:
        """The most that tumors may differ and still count as alike."""
        return WIDEST_UNIT * float(np.median(self._radii(self._landmarks)))

    def _in_units(self, lengths: np.ndarray, unit: np.ndarray | float) -> np.ndarray:
        with np.errstate(divide="ignore", invalid="ignore"):
            return lengths / np.minimum(unit, self.widest_unit)

    def to_group(self, selected: np.ndarray) -> np.ndarray:
        """Return each model's median distance to the masked tumors, over their median distance to each other."""
        if not (selected := selected & self.placed).any():
            return np.full(len(self.models), np.nan)
        if selected.sum() == 1:
            return self.to_each(selected)[0]
        group = _thinned(self.tumors[selected])
        unit = np.median(distances(group, group)[~np.tri(len(group), dtype=bool)])
        unit = min(unit, MIXED * self.widest_unit**2 / (unit or 1))
        return self._in_units(np.median(distances(self.models, group), axis=1), unit)

    def to_each(self, selected: np.ndarray) -> np.ndarray:
        """Return each masked tumor's distance to each model, over the radius of that tumor's neighbourhood."""
        group = self.tumors[selected]
        blocks = (group[rows] for rows in row_slices(len(group), 8 * max(len(self.models), MOST_TUMORS)))
        return np.vstack([self._in_units(distances(b, self.models), self._radii(b)[:, None]) for b in blocks])
