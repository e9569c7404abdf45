"""Where the values of each row stand once it is sorted, and how far their ties reach."""

import numpy as np


def _sorted_runs(block: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return each row's order, and for each sorted value where its run of ties starts and where the next one does."""
    order = np.argsort(block, axis=1)
    ordered = np.take_along_axis(block, order, axis=1)
    is_first = np.ones(block.shape, dtype=bool)
    is_first[:, 1:] = ordered[:, 1:] != ordered[:, :-1]
    firsts = np.flatnonzero(is_first)
    lengths = np.diff(firsts, append=block.size)
    starts = np.broadcast_to(np.arange(block.shape[1], dtype=np.int32), block.shape)[is_first]
    ends = starts + lengths.astype(np.int32)
    return order, np.repeat(starts, lengths).reshape(block.shape), np.repeat(ends, lengths).reshape(block.shape)


def sorted_positions(block: np.ndarray) -> np.ndarray:
    """Return rows by columns by three: a value's own place, and the start and end of its ties. NaN counts as 0."""
    order, starts, ends = _sorted_runs(np.nan_to_num(block))
    positions = np.empty((*block.shape, 3), dtype=np.uint16 if block.shape[1] < 2**16 else np.uint32)
    for number, values in enumerate((np.arange(block.shape[1]), starts, ends)):
        np.put_along_axis(positions[..., number], order, values, axis=1)
    return positions


def mid_ranks(block: np.ndarray) -> np.ndarray:
    """Rank each row from 1, with ties sharing their mean rank. Several times faster than SciPy's stable sort."""
    order, starts, ends = _sorted_runs(block)
    ranks = np.empty_like(block)
    np.put_along_axis(ranks, order, (starts + ends + 1) / 2, axis=1)
    return ranks
