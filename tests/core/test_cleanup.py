"""However a run ends, it leaves no process, no temporary folder and no half-written golden file."""

import resource
import signal
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import psutil
import pytest

from crosshost.golden import Reader
from support.projects import COUNTER_PY, counter_py, counter_ts

# A grandchild in a session of its own, which killing the host's process group would miss.
SPAWNS_AND_HANGS = (
    "import subprocess; subprocess.Popen(['sleep', '600'], start_new_session=True); "
    "open('hanging', 'w').close(); __import__('threading').Event().wait(600)"
)


def eventually(condition):
    deadline = time.monotonic() + 90
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def alive(processes):
    def running(process):
        with suppress(psutil.NoSuchProcess):
            return process.is_running() and process.status() != psutil.STATUS_ZOMBIE

    return list(filter(running, processes))


def has_renderer(process):
    with suppress(psutil.Error):
        return any("--type=renderer" in " ".join(child.cmdline()) for child in process.children(recursive=True))


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL], ids=lambda it: it.name)
def test_nothing_is_left(project, ending):
    settings = 'timeout = 600\nallow = ["files", "processes"]'
    project.add(port=counter_ts("for (;;);"), cases={"one": [1]}, settings=settings).record()
    project.write("counter.py", counter_py(SPAWNS_AND_HANGS))
    with (
        tempfile.TemporaryDirectory(dir="/tmp") as temp,
        project.start(
            "verify",
            "--host=node",
            "--host=chromium",
            env={"TMPDIR": temp},
            # A shell that runs the tests in the background has them ignore SIGINT.
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        ) as run,
    ):
        harness = psutil.Process(run.pid)
        eventually(lambda: (project.root / "hanging").exists() and has_renderer(harness))
        started = harness.children(recursive=True)
        assert list(Path(temp).iterdir())
        run.send_signal(ending)
        _, err = run.communicate()
        assert run.returncode == (-ending if ending == signal.SIGKILL else 128 + ending)
        assert "Traceback" not in err
        if ending != signal.SIGKILL:
            assert not list(Path(temp).iterdir())
        eventually(lambda: not alive(started) and not list(Path(temp).iterdir()))


@pytest.fixture
def outdated(project):
    project.add(settings="generate = { cases = 300 }").record()
    project.write("counter.py", COUNTER_PY.replace("> 0", "> 1"))
    return project


def only_the_golden_file(project):
    return list(project.golden().parent.iterdir()) == [project.golden()]


def test_record_killed_just_before_the_swap_leaves_the_old_file(outdated):
    old = outdated.golden().read_bytes()
    dies = "import os; os.fsync = lambda _: os.kill(os.getpid(), 9); from crosshost.cli import main; main()"
    outdated.write("dying.py", dies)
    assert outdated.run("record", module="dying").exit == -signal.SIGKILL
    assert outdated.golden().read_bytes() == old
    eventually(lambda: only_the_golden_file(outdated))


def test_a_full_disk_leaves_the_old_file(outdated):
    old = outdated.golden().read_bytes()
    result = outdated.run("record", preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (50_000, 50_000)))
    assert (result.exit, "golden.jsonl: can't be written" in result.err) == (2, True), result.text
    assert outdated.golden().read_bytes() == old
    assert only_the_golden_file(outdated)


def test_two_records_at_once_leave_one_whole_file(outdated):
    with outdated.start("record") as first, outdated.start("record") as second:
        assert (first.wait(), second.wait()) == (0, 0)
    with Reader(outdated.golden()) as reader:
        assert len(list(reader)) == 300
    assert outdated.run("record", "--check").exit == 0
    assert only_the_golden_file(outdated)
