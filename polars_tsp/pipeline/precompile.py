"""On a first run, a second process compiles the search while this one fits the signature."""

import os
import pickle
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from tempfile import TemporaryFile
from threading import Thread
from typing import NoReturn

import numpy as np
import psutil

from polars_tsp._core.limits import free_memory
from polars_tsp._core.parallel import Runner
from polars_tsp.relief.batch import for_batch
from polars_tsp.relief.options import check_settings
from polars_tsp.screening.labelings import Labelings
from polars_tsp.screening.options import ScreenOptions
from polars_tsp.screening.relief import relief_scores, why_no_relief
from polars_tsp.screening.stages import RankedStudy, smallest_search

_CALL = f"import gc; gc.disable(); from {__name__} import call_for; call_for({{}})"
_BYTES_A_PROCESS = 2**30


@contextmanager
def compiling_search(ranked: RankedStudy, options: ScreenOptions) -> Iterator[None]:
    """It starts only once the body has to compile. If it fails, the search compiles as usual."""
    from polars_tsp._kernels.jit import is_cached, on_first_compile
    from polars_tsp._kernels.search.labelings import scan_labelings

    started: list[subprocess.Popen[bytes]] = []

    def start() -> None:
        has_room = options.runner.threads > 1 and free_memory() > _BYTES_A_PROCESS
        if has_room and is_cached(scan_labelings):
            with suppress(OSError):
                started.append(stack.enter_context(_process(smallest_search(ranked, options))))
                stack.callback(started[0].kill)

    with ExitStack() as stack:
        with on_first_compile(start):
            yield
        for process in started:
            _compile_relief(ranked, options)
            process.wait()


def _compile_relief(ranked: RankedStudy, options: ScreenOptions) -> None:
    """With the draw of permutations, by scoring one pair."""
    from polars_tsp.search.shortlist import CANDIDATE

    study, pair = ranked.study, np.zeros(1, CANDIDATE)
    labelings = Labelings.draw(study, replace(options, nperm=2))
    if why_no_relief(study, options) is None:
        settings = for_batch(check_settings(options, study.outcome), ranked.ranks.n_rows)
        pairs = [pair] * len(labelings.orders)
        relief_scores(ranked.ranks, study.outcome, labelings, pairs, settings, Runner())


def _process(call: Callable[[], object]) -> "subprocess.Popen[bytes]":
    with TemporaryFile() as file:
        pickle.dump(call, file)
        file.seek(0)
        quiet = subprocess.DEVNULL
        return subprocess.Popen(
            [sys.executable, "-Pc", _CALL.format(os.getpid())],
            stdin=file,
            stdout=quiet,
            stderr=quiet,
        )


def call_for(parent: int) -> NoReturn:
    """In the second process. A signal ends the first at once, which leaves this one to notice."""
    call = Thread(target=lambda: pickle.load(sys.stdin.buffer)(), daemon=True)
    call.start()
    while call.is_alive() and psutil.pid_exists(parent):
        call.join(0.1)
    os._exit(0)
