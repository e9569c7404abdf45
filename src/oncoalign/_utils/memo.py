"""Check and read the data once, while nothing can change it.

Between two public calls a user may edit the data in place, so each call checks it anew. A command or a report makes
dozens of calls with no user in between.
"""

import weakref
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, TypeVar

T = TypeVar("T")

_known: ContextVar[dict[int, tuple[weakref.ref, dict[Hashable, Any]]] | None] = ContextVar("known", default=None)


@contextmanager
def unchanged() -> Iterator[None]:
    """Promise that within this block nothing is edited in place, unless :func:`forget` is told."""
    token = _known.set({} if (outer := _known.get()) is None else outer)
    try:
        yield
    finally:
        _known.reset(token)


def once(subject: Any, question: Hashable, answer: Callable[[], T]) -> T:
    """Return `answer()`, which within :func:`unchanged` is worked out once for each subject and question."""
    if (known := _known.get()) is None:
        return answer()
    if id(subject) not in known or known[id(subject)][0]() is not subject:  # it may have the address of a dead one
        known[id(subject)] = weakref.ref(subject), {}
    answers = known[id(subject)][1]
    if question not in answers:
        answers[question] = answer()
    return answers[question]


def forget(subject: Any) -> None:
    """Drop the answers about something that has been edited."""
    (_known.get() or {}).pop(id(subject), None)
