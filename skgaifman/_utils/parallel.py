"""Running tasks through joblib, with results that do not depend on the number of workers."""

import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager
from functools import lru_cache
from typing import Any, TypeVar

from joblib import Parallel, delayed
from joblib.parallel import get_active_backend
from threadpoolctl import ThreadpoolController
from tqdm.auto import tqdm

T = TypeVar("T")

#: Dask reruns a dead worker's tasks, but cancels them if it had the only copy of the graph.
MAX_ATTEMPTS = 4

_blas_lock = threading.Lock()


class WorkspacePool(list[T]):
    """Work space that no thread is using. The cost of making it anew grows with the graph."""

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), ()

    def take(self, make: Callable[[], T]) -> T:
        """Return spare work space, or make some. Append it when it is free again."""
        try:
            return self.pop()
        except IndexError:
            return make()


class _Common:
    """The arguments that all tasks of a job have, such as the graph, by their positions."""

    def __init__(self, tasks: Sequence[tuple[Any, ...]]) -> None:
        columns = enumerate(zip(*tasks, strict=True))
        self.values = {at: some[0] for at, some in columns if all(v is some[0] for v in some)}

    def __sizeof__(self) -> int:
        # joblib sends Dask an argument once, and not with each task, if it says that it is large.
        return 2**20

    def strip(self, task: tuple[Any, ...]) -> list[Any]:
        return [None if at in self.values else value for at, value in enumerate(task)]


def _call(function: Callable[..., T], common: _Common, own: list[Any]) -> T:
    return function(*(common.values.get(at, value) for at, value in enumerate(own)))


def run_tasks(
    function: Callable[..., T],
    tasks: Sequence[tuple[Any, ...]],
    n_jobs: int | None,
    progress: str | None = None,
) -> list[T]:
    """Call ``function(*task)`` for coarse, picklable tasks on the user's joblib backend.

    ``progress`` is the title of a progress bar on stderr, if one is wanted.
    """
    if len(tasks) < 2:
        return [function(*task) for task in tasks]
    results: list[T] = []
    # The multiprocessing backend hands back all results at once.
    is_lazy = get_active_backend(prefer="threads")[0].supports_return_generator
    return_as = "generator" if is_lazy else "list"
    with tqdm(desc=progress, total=len(tasks), disable=progress is None, leave=False) as bar:
        for attempt in range(1, MAX_ATTEMPTS + 1):
            common = _Common(left := tasks[len(results) :])
            calls = (delayed(_call)(function, common, common.strip(task)) for task in left)
            try:
                for result in Parallel(n_jobs, prefer="threads", return_as=return_as)(calls):
                    results.append(result)
                    bar.update()
                break
            except CancelledError:
                if attempt == MAX_ATTEMPTS:
                    raise
    return results


@contextmanager
def serial_blas() -> Iterator[None]:
    """Keep BLAS on one thread, since its sums depend on how many it has.

    The limit holds for the whole process, so threads take turns.
    """
    with _blas_lock, _thread_pools(len(sys.modules)).limit(limits=1, user_api="blas"):
        yield


@lru_cache(maxsize=1)
def _thread_pools(n_modules: int) -> ThreadpoolController:
    """Search the loaded libraries, which is slow, only if an import may have added one."""
    return ThreadpoolController()


def slices(n_rows: int, size: int) -> list[slice]:
    """Cut ``range(n_rows)`` into slices of ``size`` rows, and of one row at least."""
    size = max(size, 1)
    return [slice(start, min(start + size, n_rows)) for start in range(0, n_rows, size)]
