"""Divide tumors by their commonest combinations of driver events, in the manner of CELLector (Najgebauer 2020)."""

from collections.abc import Iterator

import numpy as np

#: Pairs of an event's column and whether a sample has it.
Combination = tuple[tuple[int, int], ...]
#: Fewer tumors than this share a combination by chance.
FEWEST_TUMORS = 2


def carriers(events: np.ndarray, combination: Combination) -> tuple[np.ndarray, np.ndarray]:
    """Mask the samples that carry a combination, and those in which all of its events were measured."""
    columns, values = map(list, zip(*combination, strict=True))
    return (events[:, columns] == values).all(axis=1), ~np.isnan(events[:, columns]).any(axis=1)


def common_combinations(events: np.ndarray, min_share: float) -> Iterator[Combination]:
    """Take the commonest event, then do the same among the tumors with it, and among those without it.

    A branch ends where no event leaves `min_share` of the tumors, among those that were measured for its events.
    """
    has, known = events == 1, ~np.isnan(events)
    everyone = np.ones(len(events), dtype=bool)
    branches: list[tuple[Combination, np.ndarray, np.ndarray]] = [((), everyone, everyone)]
    while branches and events.size:
        path, inside, measured = branches.pop()
        counts = has[inside].sum(axis=0)
        counts[[column for column, _ in path]] = 0
        shares = np.where(counts >= FEWEST_TUMORS, counts / np.maximum(known[measured].sum(axis=0), 1), -1)
        if shares[best := int(shares.argmax())] >= min_share:
            yield (*path, (best, 1))
            for value in (0, 1):
                branches.append(
                    ((*path, (best, value)), inside & (events[:, best] == value), measured & known[:, best])
                )
