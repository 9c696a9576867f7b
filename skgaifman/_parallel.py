"""The two levels of parallelism, both through joblib."""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from joblib import Parallel, delayed
from tqdm.auto import tqdm

T = TypeVar("T")


def run_tasks(
    function: Callable[..., T],
    tasks: Sequence[tuple[Any, ...]],
    n_jobs: int | None,
    progress: str | None = None,
) -> list[T]:
    """Call ``function(*task)`` for coarse, picklable tasks on the user's joblib backend.

    ``progress`` is the title of a progress bar on stderr, if one is wanted.
    """
    calls = (delayed(function)(*task) for task in tasks)
    if progress is None:
        return Parallel(n_jobs if len(tasks) > 1 else 1, prefer="threads")(calls)
    results = Parallel(n_jobs, prefer="threads", return_as="generator")(calls)
    return list(tqdm(results, desc=progress, total=len(tasks)))


def run_chunks(
    function: Callable[[slice], T], n_rows: int, size: int, n_jobs: int | None
) -> list[T]:
    """Call ``function`` on each slice of ``size`` rows, on threads of this process."""
    calls = [delayed(function)(rows) for rows in slices(n_rows, size)]
    return Parallel(n_jobs if len(calls) > 1 else 1, require="sharedmem")(calls)


def slices(n_rows: int, size: int) -> list[slice]:
    """Cut ``range(n_rows)`` into slices of ``size`` rows, and of one row at least."""
    size = max(size, 1)
    return [slice(start, min(start + size, n_rows)) for start in range(0, n_rows, size)]
