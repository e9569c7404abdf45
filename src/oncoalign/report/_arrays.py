"""Turn arrays into short text, which `assets/arrays.js` reads back."""

import base64
import zlib
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

#: The components that predict a similarity, so that only what they miss is stored for each pair.
RANK = 32
#: A normal variable, rounded to steps of its standard deviation, has this many bits of entropy.
BITS_AT_UNIT_STEP = 2.05
#: By the number of bytes.
LARGEST_CODE = {1: 2**7 - 1, 2: 2**15 - 1, 4: 2**31 - 1}


def pack(values: ArrayLike, step: float | None = None) -> dict[str, Any]:
    """Round to multiples of `step` (by default to 16 bits) and compress. What is not finite becomes NaN."""
    array = np.asarray(values)
    array = array.astype(np.result_type(array.dtype, np.float32), copy=False)
    finite = np.isfinite(array)
    largest = float(np.abs(array).max(where=finite, initial=0))
    step = max(step, 2 * largest / LARGEST_CODE[4]) if step else largest / LARGEST_CODE[2] or 1.0
    width = next(width for width, code in LARGEST_CODE.items() if largest / step < code + 0.4)
    missing = -LARGEST_CODE[width] - 1
    return _packed(np.where(finite, np.rint(array / step), missing), f"i{width}", step, missing)


def pack_exact(values: np.ndarray) -> dict[str, Any]:
    """Keep whole numbers as they are, and seven digits of others, so that an export gives users their values back."""
    known = values[np.isfinite(values)]
    if (known % 1 == 0).all() and (np.abs(known) < LARGEST_CODE[4] / 2).all():
        return pack(values, 1)
    return _packed(np.where(np.abs(values) < np.finfo(np.float32).max, values, np.nan), "f4", 1, None)


def _packed(codes: np.ndarray, dtype: str, step: float, missing: int | None) -> dict[str, Any]:
    compressor = zlib.compressobj(strategy=zlib.Z_RLE)  # rounded noise has no repeats worth a search
    text = base64.b64encode(compressor.compress(codes.astype(f"<{dtype}").tobytes()) + compressor.flush()).decode()
    return {"type": dtype, "step": float(step), "missing": missing, "text": text}


def _as_packed(values: np.ndarray) -> np.ndarray:
    step = np.abs(values).max() / LARGEST_CODE[2] or 1
    return np.rint(values / step) * step


def pack_scores(scores: np.ndarray, n_bytes: float) -> dict[str, Any]:
    """Pack a block of tumors by models as a low-rank product, and a remainder of about `n_bytes` at most."""
    from sklearn.utils.extmath import randomized_svd

    present = ~np.isnan(scores)
    lowest = np.fmin.reduce(scores, axis=1)
    filled = np.where(present, scores, np.nan_to_num(lowest)[:, None])
    left, sizes, right = randomized_svd(filled, min(RANK, *scores.shape), n_iter=1, random_state=0)
    left, right = _as_packed(left * sizes), _as_packed(right.T)
    remainder = scores - left @ right.T

    errors = remainder[present] if not present.all() else remainder.ravel()
    largest, bits = float(np.abs(errors).max(initial=0)), 8 * n_bytes / max(errors.size, 1)
    step = largest / LARGEST_CODE[2]
    if bits < 16:
        step = max(float(errors.std()) * 2 ** (BITS_AT_UNIT_STEP - bits), largest / LARGEST_CODE[1])
    return {
        "left": pack(left),
        "right": pack(right),
        "lowest": pack(lowest),
        "remainder": pack(remainder, step),
    }
