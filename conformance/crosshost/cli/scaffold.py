"""Adding to a user's folder without overwriting anything, in a way that can be taken back."""

import json
import tomllib
from contextlib import suppress
from pathlib import Path
from typing import Any

import tomlkit

from crosshost.errors import InputError
from crosshost.files import read_text, replacing, writing


class Scaffold:
    """The new files, and the text added to the end of pyproject.toml."""

    def __init__(self, root: Path):
        self.config = root / "pyproject.toml"
        self.written: list[Path] = []
        self._folders: list[Path] = []
        self._before = self._text = None
        if self.config.exists():
            self._text = read_text(self.config)
            self._before = self.config.read_bytes()

    @property
    def had_config(self) -> bool:
        return self._before is not None

    def expect(self, file: Path) -> None:
        """Notes a file that is about to be made, and makes its folders."""
        missing = [folder for folder in file.parents if not folder.exists()]
        self._folders += reversed(missing)
        with writing(file):
            file.parent.mkdir(parents=True, exist_ok=True)
        self.written.append(file)

    def create(self, file: Path, text: str) -> None:
        """Writes the file, unless there is one."""
        if not exists(file):
            self.expect(file)
            with replacing(file) as stream:
                stream.write(text.encode())

    def discard(self, file: Path) -> None:
        file.unlink(missing_ok=True)
        self.written.remove(file)

    def configure(self, name: str, suite: dict[str, Any], shared: dict[str, Any] | None) -> None:
        """Makes pyproject.toml what it was at the start, followed by the suite. A second call replaces the first."""
        addition = f"[tool.crosshost.suites.{tomlkit.key(name).as_string()}]\n{_keys(suite)}"
        if shared is not None:
            addition = f"[tool.crosshost]\n{_keys(shared)}\n{addition}"
        text = self._text or ""
        gap = "" if not text or text.endswith("\n\n") else "\n" if text.endswith("\n") else "\n\n"
        try:
            tomllib.loads(text + gap + addition)
        except tomllib.TOMLDecodeError:
            message = "a suite can't be added at its end, as an inline table holds its settings"
            raise InputError(message, file=self.config, hint=f"Add the like of this by hand:\n{addition}") from None
        with replacing(self.config) as stream:
            stream.write(_continued(self._before or b"", gap + addition))

    def undo(self) -> None:
        for file in self.written:
            with suppress(OSError):
                file.unlink()
        for folder in reversed(self._folders):
            with suppress(OSError):
                folder.rmdir()
        if self._before is None:
            with suppress(OSError):
                self.config.resolve().unlink()
        elif self.config.read_bytes() != self._before:
            with replacing(self.config) as stream:
                stream.write(self._before)


def exists(file: Path) -> bool:
    return file.exists() or file.is_symlink()


def _keys(table: dict[str, Any]) -> str:
    """Each entry of `calls` gets a line of its own, so that a user can add one without editing another."""
    lines = {tomlkit.key(key).as_string(): value for key, value in table.items() if key != "calls"}
    lines |= {f"calls.{tomlkit.key(name).as_string()}": entry for name, entry in table.get("calls", {}).items()}
    return "".join(f"{key} = {_value(value)}\n" for key, value in lines.items())


def _value(value: Any) -> str:
    if isinstance(value, dict):
        return "{ " + ", ".join(f"{tomlkit.key(key).as_string()} = {_value(one)}" for key, one in value.items()) + " }"
    return str(tomlkit.item(value).as_string())


def _continued(data: bytes, text: str) -> bytes:
    """The bytes, then the text in their encoding and with their line ends."""
    encoding: str = json.detect_encoding(data)
    if "\r\n" in data.decode(encoding):
        text = text.replace("\n", "\r\n")
    if encoding in ("utf-16", "utf-32"):
        encoding += "-le" if data.startswith(b"\xff\xfe") else "-be"
    return data + text.encode(encoding.removesuffix("-sig"))
