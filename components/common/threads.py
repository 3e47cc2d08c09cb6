"""Overlaps reading with work, in bounded memory."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

Task = TypeVar("Task")
Result = TypeVar("Result")


def map_ahead(
    work: Callable[[Task], Result], tasks: Iterable[Task], at_once: int
) -> Iterator[Result]:
    """The results in order. `Executor.map` would take in every task before it gave the first."""
    pending: deque[Future[Result]] = deque()
    with ThreadPoolExecutor(at_once) as threads:
        for task in tasks:
            pending.append(threads.submit(work, task))
            if len(pending) == at_once:
                yield pending.popleft().result()
        for future in pending:
            yield future.result()
