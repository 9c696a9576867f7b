"""Guards around torch's process-wide state."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

import torch

_seed_lock = threading.Lock()
_THREADS = torch.get_num_threads()


@contextmanager
def one_thread() -> Iterator[None]:
    """Keep torch on the calling thread.

    The nets are too small to gain from more, joblib already fills the cores, and sums would
    otherwise depend on the number of threads.
    """
    before = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        # A worker may have inherited another's 1, which must not become the default.
        is_main = threading.current_thread() is threading.main_thread()
        torch.set_num_threads(before if is_main else _THREADS)


@contextmanager
def global_seed(seed: int) -> Iterator[None]:
    """Seed torch's global generator for a user's module. Threads take turns, as they share it."""
    with _seed_lock, torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(seed)
        yield
