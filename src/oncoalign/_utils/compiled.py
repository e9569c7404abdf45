"""Compile with numba, and cache the result wherever that is possible."""

import atexit
import shutil
import tempfile
from collections.abc import Callable
from contextlib import suppress
from typing import Any


def provide_cache() -> None:
    """Give numba a temporary folder if it can write neither to the install nor to the home, as in many containers.

    Call this before importing a library with cached kernels, since that import fails without one.
    """
    import numba
    from numba.core.caching import FunctionCache

    try:
        FunctionCache(provide_cache)
    except RuntimeError:
        numba.config.CACHE_DIR = tempfile.mkdtemp(prefix="oncoalign-numba-")
        atexit.register(shutil.rmtree, numba.config.CACHE_DIR, ignore_errors=True)


def kernel(**options: Any) -> Callable[[Callable[..., Any]], Any]:
    """Stand in for `numba.njit(cache=True, **options)`, but never fail for want of a place to cache in."""
    import numba
    from numba.core.caching import FunctionCache

    class OptionalCache(FunctionCache):
        def save_overload(self, *compiled: Any) -> None:
            with suppress(OSError):  # a full disk only means compiling again next time
                super().save_overload(*compiled)

    def decorate(function: Callable[..., Any]) -> Any:
        compiled = numba.njit(**options)(function)
        with suppress(RuntimeError):  # there is no such place
            compiled._cache = OptionalCache(function)
        return compiled

    return decorate
