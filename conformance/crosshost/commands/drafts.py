"""The port's files with patches in them, held in memory until they are all written."""

import re
from collections.abc import Callable, Iterable, Sequence
from itertools import accumulate
from pathlib import Path

from crosshost.errors import InputError
from crosshost.files import replacing
from crosshost.triage.repair.edit import Change, spliced, unified_diff

_HUNK = re.compile(r"@@ -(\d+)")


class Drafts:
    """Patches come in rounds. All those of one round were found on the same text, and are merged."""

    def __init__(self, root: Path):
        self._root = root
        # The patched files.
        self.texts: dict[Path, bytes] = {}
        # The files on disk, as they were first seen.
        self._originals: dict[Path, bytes] = {}
        self._at_round_start: dict[Path, bytes] = {}
        self._changes: dict[Path, list[Change]] = {}

    def begin_round(self, files: Iterable[Path]) -> None:
        self._originals |= {file: file.read_bytes() for file in files if file not in self._originals}
        self._at_round_start, self._changes = self._originals | self.texts, {}

    def text_at_round_start(self, file: Path) -> bytes:
        return self._at_round_start[file]

    def read_patch(self, patch: str) -> tuple[Path, list[Change]]:
        """The file of one of this round's patches, and a change for each run of changed lines."""
        _, name, *lines = re.findall(r"[^\n]*\n", patch.replace("\n\\ No newline at end of file\n", "\0\n"))
        file = (self._root.resolve() / name.removeprefix("+++ b/").removesuffix("\n")).resolve()
        old = re.findall(rb"[^\n]*\n|[^\n]+", self._at_round_start.get(file, b""))
        offsets, position, changes = [0, *accumulate(map(len, old))], 0, list[Change]()
        for line in (line.removesuffix("\0\n") for line in lines):
            if hunk := _HUNK.match(line):
                position = int(hunk[1]) - 1
                continue
            sign, text, first = line[0], line[1:], position
            if sign != "+":
                if old[position : position + 1] != [text.encode()]:
                    raise _changed_meanwhile(file)
                position += 1
            if sign != " ":
                start = offsets[first]
                run = changes.pop() if changes and changes[-1].end == start else Change(start, start, "")
                changes.append(Change(run.start, offsets[position], run.text + text if sign == "+" else run.text))
        return file, changes

    def with_changes(self, file: Path, changes: Sequence[Change]) -> dict[Path, bytes] | None:
        """None if they add nothing, or overlap this round's others. Two patches may add the very same helper."""
        made = self._changes.get(file, [])
        new = [change for change in changes if change not in made]
        if not new or any(_overlap(one, other) for one in new for other in made):
            return None
        return self.texts | {file: spliced(self._at_round_start[file], [*made, *new])}

    def keep(self, file: Path, changes: Sequence[Change]) -> None:
        self._changes[file] = list(dict.fromkeys([*self._changes.get(file, []), *changes]))
        self.texts = self.texts | {file: spliced(self._at_round_start[file], self._changes[file])}

    def diff(self) -> str:
        self._require_unchanged(self.texts)
        return "".join(unified_diff(file, self._root, self._originals[file], text) for file, text in self.texts.items())

    def write(self, on_draft: Callable[[Path], None]) -> None:
        """Each file in one step. `on_draft` learns of each temporary file, to remove it if we are killed."""
        self._require_unchanged(self.texts)
        for file, text in self.texts.items():
            with replacing(file, on_draft) as stream:
                stream.write(text)
                self._require_unchanged([file])

    def _require_unchanged(self, files: Iterable[Path]) -> None:
        for file in files:
            if not file.is_file() or file.read_bytes() != self._originals[file]:
                raise _changed_meanwhile(file)


def _overlap(one: Change, other: Change) -> bool:
    return one.start == other.start or (one.start < other.end and other.start < one.end)


def _changed_meanwhile(file: Path) -> InputError:
    return InputError(
        "it has changed since it was checked, so it is left alone", file=file, hint="Run crosshost fix again."
    )
