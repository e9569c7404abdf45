"""Check a large matrix once, while nothing can change it.

Between two public calls a user may edit a matrix in place, so each call checks it anew. A command or a report makes
dozens of calls with no user in between.
"""

import weakref
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, TypeVar

T = TypeVar("T")

_known: ContextVar[dict[Hashable, tuple[weakref.ref, Any]] | None] = ContextVar("known", default=None)


@contextmanager
def unchanged() -> Iterator[None]:
    """Promise that no matrix is edited in place within this block."""
    token = _known.set({} if (outer := _known.get()) is None else outer)
    try:
        yield
    finally:
        _known.reset(token)


def once(matrix: Any, question: Hashable, answer: Callable[[], T]) -> T:
    """Return `answer()`, which within :func:`unchanged` is worked out once for each matrix and question."""
    if (known := _known.get()) is None:
        return answer()
    key = id(matrix), question
    if key not in known or known[key][0]() is not matrix:  # a new object may get the address of a dead one
        known[key] = weakref.ref(matrix), answer()
    return known[key][1]
