import os
import signal
import subprocess
import sys
import threading
import time

import pytest

from polars_tsp._core.parallel import Runner, Running


def test_results_keep_the_order_of_their_blocks():
    assert Runner(3).map(lambda block: -block, range(50)) == [-block for block in range(50)]


def test_an_interrupt_neither_waits_for_running_blocks_nor_starts_the_rest():
    release, started, finished = threading.Event(), [], []

    def work(block):
        started.append(block)
        if block == 0:
            raise KeyboardInterrupt
        release.wait(60)
        finished.append(block)

    with pytest.raises(KeyboardInterrupt):
        Runner(2).map(work, range(1000))
    assert finished == []
    release.set()
    assert len(started) <= 3


def test_progress_shows_only_to_someone_watching(capsys, monkeypatch):
    Running().runner.map(time.sleep, [1.1], "Waiting")
    assert capsys.readouterr().err == ""
    monkeypatch.setattr("sys.stderr.isatty", lambda: True)
    Running().runner.map(time.sleep, [1.1], "Waiting")
    assert "left" in capsys.readouterr().err


def test_ctrl_c_ends_a_wait_for_threads():
    release, finished = threading.Event(), []

    def work(block):
        if block == 1:
            threading.Timer(0.2, os.kill, (os.getpid(), signal.SIGINT)).start()
        release.wait(60)
        finished.append(block)

    with pytest.raises(KeyboardInterrupt):
        Runner(2).map(work, range(2))
    assert finished == []
    release.set()


def test_a_block_may_run_blocks_of_its_own():
    runner = Runner(2)
    assert runner.map(lambda n: sum(runner.map(abs, range(n))), [3, 4, 5]) == [3, 6, 10]


@pytest.mark.skipif(not hasattr(os, "fork"), reason="this system cannot fork")
def test_a_forked_child_gets_threads_of_its_own():
    program = (
        "import os, signal; from polars_tsp._core.parallel import Runner, Running\n"
        "Runner(2).map(abs, range(99))\n"
        "if os.fork() == 0:\n"
        "    signal.alarm(60); print(sum(Runner(2).map(abs, range(5))), flush=True); os._exit(0)\n"
        "os.wait()"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "10\n"
