"""Leaves the cores to the models. NumPy's, FAISS's and the tokenizer's own pools would only fight them."""

import atexit
import gc
import os
import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import ClassVar

# A model's thread needs the interpreter between batches, and by default would wait 5 ms for it.
_SWITCH_SECONDS = 0.0005
# A batch in progress holds thousands of objects. At Python's default of 700, each is scanned several times.
_OBJECTS_BETWEEN_COLLECTIONS = 20_000


def tune_own_process() -> None:
    """For a process that runs nothing else. It must come before NumPy is imported."""
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    os.environ.setdefault("OMP_NUM_THREADS", "1")
    os.environ.setdefault("TOKENIZERS_PARALLELISM", "false")
    os.environ.setdefault("GRPC_VERBOSITY", "NONE")
    sys.setswitchinterval(_SWITCH_SECONDS)
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    # On exit, Python would spend a third of a second searching all that was loaded for garbage.
    atexit.register(gc.freeze)


class NumericPools:
    """For a process that is somebody else's, whose own NumPy code must keep all its threads."""

    _lock: ClassVar = threading.Lock()
    _restore: ClassVar = ExitStack()
    _calls: ClassVar = 0

    def __init__(self) -> None:
        # The controller finds only the libraries that are loaded.
        import faiss  # noqa: F401
        from threadpoolctl import ThreadpoolController

        controller = ThreadpoolController()
        self._openmp, self._blas = controller.select(user_api="openmp"), controller.select(user_api="blas")

    def limit_this_thread(self) -> None:
        """OpenMP has a limit for each thread."""
        self._openmp.limit(limits=1)

    @contextmanager
    def while_working(self) -> Iterator[None]:
        """These settings are the whole process's, so they hold only while some engine has a call."""
        with self._lock:
            if not NumericPools._calls:
                self._restore.enter_context(self._blas.limit(limits=1))
                self._restore.callback(sys.setswitchinterval, sys.getswitchinterval())
                sys.setswitchinterval(_SWITCH_SECONDS)
            NumericPools._calls += 1
        try:
            yield
        finally:
            with self._lock:
                NumericPools._calls -= 1
                if not NumericPools._calls:
                    self._restore.close()
