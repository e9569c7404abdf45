"""Run independent pieces of NumPy work on all cores."""

import os
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextvars import copy_context
from functools import cache
from typing import Any, TypeVar

from threadpoolctl import ThreadpoolController

T = TypeVar("T")
R = TypeVar("R")

#: Each thread holds a few blocks, and memory bandwidth is spent long before this many.
MOST_THREADS = min(16, os.cpu_count() or 1)


@cache
def _blas() -> Any:
    return ThreadpoolController().select(user_api="blas")


def in_threads(function: Callable[[T], R], items: Sequence[T]) -> Iterator[R]:
    """Map in order, on as many threads as BLAS may use, each with a single-threaded BLAS.

    BLAS alone would leave the steps between matrix products on one core. Its thread limit is global, so only the main
    thread takes this path; Dask's workers and nested calls run their items one by one.
    """
    is_main = threading.current_thread() is threading.main_thread()
    n_threads = min([MOST_THREADS, *(library.num_threads for library in _blas().lib_controllers)]) if is_main else 1
    if n_threads < 2 or len(items) < 2:
        yield from map(function, items)
        return
    with _blas().limit(limits=1), ThreadPoolExecutor(n_threads) as pool:
        running: deque[Future[R]] = deque()
        for item in items:
            running.append(pool.submit(copy_context().run, function, item))
            if len(running) > 2 * n_threads:
                yield running.popleft().result()
        while running:
            yield running.popleft().result()
