import signal
import subprocess
import sys

import psutil
import pytest

from purify.pipelines.core.errors import ServiceError
from purify.workers.stack import child as child_module
from purify.workers.stack.child import Child, end_leftover, is_alive
from tests.support.service import until


def shell(folder, script):
    return Child("script", ["sh", "-c", script], log=folder / "log", pid_file=folder / "pid")


def test_a_death_at_start_quotes_this_run_s_log(tmp_path):
    (tmp_path / "log").write_text("an earlier run\n")
    child = shell(tmp_path, "echo no room; exit 3")
    child.start()
    with pytest.raises(ServiceError) as raised:
        child.wait_until(lambda: False)
    child.kill()
    assert str(raised.value) == (
        f"script exited with status 3 as it started. The end of {tmp_path / 'log'}:\n  no room"
    )


def test_one_that_will_not_stop_is_killed_with_its_own_children(tmp_path):
    child = shell(tmp_path, "trap '' TERM; sleep 600 & echo $!; wait")
    child.start()
    child.wait_until(lambda: child.log.read_text().endswith("\n"))
    family = [psutil.Process(child.pid), psutil.Process(int(child.log.read_text()))]
    child.stop(seconds=0.1)
    assert not any(map(is_alive, family))


def test_a_leftover_is_ended_but_not_a_stranger_with_its_number(tmp_path):
    pid_file = tmp_path / "pid"
    with subprocess.Popen([sys.executable, "-c", "input()"], stdin=subprocess.PIPE) as process:
        born = psutil.Process(process.pid).create_time()
        pid_file.write_text(f"{process.pid} {born - 60} 15")
        end_leftover(pid_file)
        assert process.poll() is None
        pid_file.write_text(f"{process.pid} {born} 15")
        end_leftover(pid_file)
        assert process.wait() == -signal.SIGTERM


def test_a_long_log_is_moved_aside_while_it_is_written(tmp_path, monkeypatch):
    monkeypatch.setattr(child_module, "_LOG_BYTES", 3)
    go = tmp_path / "go"
    child = shell(tmp_path, f"echo first; until [ -e '{go}' ]; do sleep 0.05; done; echo second")
    child.start()
    child.wait_until(lambda: child.log.read_text() == "first\n")
    child.trim_log()
    go.touch()
    until(lambda: not child.running)
    child.kill()
    assert (tmp_path / "log.1").read_text() == "first\n"
    assert child.log.read_text() == "second\n"
