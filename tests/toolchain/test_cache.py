import subprocess
import sys
from pathlib import Path

import pytest

from crosshost.errors import UnavailableError
from crosshost.toolchain.install import install_once
from crosshost.toolchain.tool import cache_folder

SLOW_INSTALL = """
import time
from crosshost.toolchain.install import install_once

def fill(folder):
    time.sleep(0.4)
    (folder / "program").write_text("whole")

print((install_once("tool", fill, title="the tool") / "program").read_text())
"""

DYING_INSTALL = """
import os
from crosshost.toolchain.install import install_once

install_once("tool", lambda folder: os._exit(9), title="the tool")
"""


def test_cache_folder_follows_the_settings_in_order(
    cache: Path, tmp_path: Path, monkeypatch: pytest.MonkeyPatch
) -> None:
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "xdg"))
    assert cache_folder() == cache
    monkeypatch.delenv("CROSSHOST_CACHE")
    assert cache_folder() == tmp_path / "xdg/crosshost"
    monkeypatch.setenv("XDG_CACHE_HOME", "")
    assert cache_folder() == tmp_path / ".cache/crosshost"


def test_processes_that_install_at_once_share_one_whole_install() -> None:
    command = [sys.executable, "-c", SLOW_INSTALL]
    processes = [subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) for _ in range(3)]
    outputs = [process.communicate(timeout=60) for process in processes]
    assert [out for out, _ in outputs] == ["whole\n"] * 3
    assert sum("installing the tool" in err for _, err in outputs) == 1


def test_an_install_that_died_is_cleared_and_done_again(cache: Path) -> None:
    assert subprocess.run([sys.executable, "-c", DYING_INSTALL], capture_output=True).returncode == 9
    folder = install_once("tool", lambda folder: (folder / "program").touch(), title="the tool")
    assert (folder / "program").exists()
    assert [entry for entry in cache.iterdir() if entry.is_dir()] == [folder]


def test_an_install_is_announced_before_it_starts(capsys: pytest.CaptureFixture[str]) -> None:
    said: list[str] = []
    folder = install_once("tool", lambda _: said.append(capsys.readouterr().err), title="the tool")
    assert said == [f"crosshost: installing the tool into {folder}\n"]


def test_an_unusable_cache_names_the_setting(cache: Path) -> None:
    cache.touch()
    with pytest.raises(UnavailableError, match="Set CROSSHOST_CACHE"):
        install_once("tool", lambda _: None, title="the tool")
