"""The results folder. A run touches only what selectfw wrote there, and only once all new files are complete."""

import json
import os
import shutil
import signal
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from selectfw.errors import InputError
from selectfw.files.ownership import LIST, PRIVATE, checksum, listed_files

RECORD = "record.sqlite"
_CHECKSUMS = "checksums.json"
_LITTER = {".DS_Store", "Thumbs.db", "desktop.ini"}


@contextmanager
def _uninterrupted() -> Iterator[None]:
    """Ctrl-C and a batch system's SIGTERM wait, so that no new model lies beside an old report."""
    is_main = threading.current_thread() is threading.main_thread()
    numbers = [number for number in (signal.SIGINT, signal.SIGTERM) if is_main and signal.getsignal(number) is not None]
    waiting: list[int] = []
    handlers = {number: signal.signal(number, lambda caught, _: waiting.append(caught)) for number in numbers}
    try:
        yield
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
        for caught in waiting:
            signal.raise_signal(caught)


class Folder:
    """Its `private` folder holds the lock, the list of our files, and new files until they are complete."""

    def __init__(self, path: Path) -> None:
        self.path, self.private = path, path / PRIVATE
        self.record, self.staging = path / RECORD, self.private / "new"

    def check(self, inputs: Iterable[Path] = ()) -> None:
        """Refuse a folder that is not ours, or in which the run would replace one of its own `inputs`."""
        if not self.path.exists():
            return
        if not self.path.is_dir():
            raise InputError(f"{self.path} is a file. Give a folder for the results with --out.")
        if not self.private.is_dir() and any(each.name not in _LITTER for each in self.path.iterdir()):
            raise InputError(f"{self.path} holds files that selectfw did not write. Choose another folder with --out.")
        ours = {(self.path / name).resolve() for name in listed_files(self.path)}
        if lost := [path for path in inputs if path.resolve() in ours]:
            raise InputError(f"{lost[0]} is part of the results that this run would replace. Choose another --out.")

    def _lock(self) -> FileLock:
        return FileLock(self.private / "lock", timeout=0.5)

    def is_busy(self) -> bool:
        try:
            with self._lock():
                return False
        except Timeout:
            return True
        except OSError:
            return False

    @contextmanager
    def claimed(self) -> Iterator[None]:
        """Lock the folder for one run, with an empty `staging`. On a local disk, a killed run's lock dies with it."""
        try:
            self.private.mkdir(parents=True, exist_ok=True)
            lock = self._lock().acquire()
        except Timeout:
            raise InputError(
                f"Another run is using {self.path}. Wait for it, or choose another --out. If none is, as after a"
                f" crash on a network drive, delete {self._lock().lock_file} and run again."
            ) from None
        except (PermissionError, NotADirectoryError) as error:
            raise InputError(f"Cannot write to {self.path} ({error.strerror}). Choose another --out.") from None
        with lock:
            shutil.rmtree(self.staging, ignore_errors=True)
            self.staging.mkdir()
            try:
                yield
            finally:
                shutil.rmtree(self.staging, ignore_errors=True)

    def _write(self, name: str, value: object) -> None:
        draft = self.private / "files.draft"
        draft.write_text(json.dumps(value), encoding="utf-8")
        draft.replace(self.private / name)

    def _edited(self, names: Iterable[str]) -> list[str]:
        """Those of our files that have changed since they were published."""
        present = [name for name in sorted(names) if (self.path / name).is_file()]
        try:
            known: dict[str, list[str]] = json.loads((self.private / _CHECKSUMS).read_bytes())
        except (FileNotFoundError, ValueError):
            # Not every folder has checksums. The list of its files was written after them all.
            listed = self.private / LIST
            return [name for name in present if (self.path / name).stat().st_mtime > listed.stat().st_mtime]
        return [name for name in present if checksum(self.path / name) not in known.get(name, ())]

    def _set_aside(self, name: str) -> Path:
        path = self.path / name
        target = path.with_stem(f"{path.stem}.edited")
        number = 1
        while target.exists():
            number += 1
            target = path.with_stem(f"{path.stem}.edited-{number}")
        return path.rename(target)

    def publish(self) -> list[Path]:
        """Move the staged files into place, and remove those of the last run that have no successor.

        Files of the last run that the user has edited are renamed. Returns where they are now.
        """
        old = set(listed_files(self.path))
        new = {path.relative_to(self.staging).as_posix() for path in self.staging.rglob("*") if path.is_file()}
        if theirs := sorted(name for name in new - old if (self.path / name).exists()):
            raise InputError(f"{self.path / theirs[0]} was not written by selectfw. Move it away, and run again.")
        # What can fail, such as a file that a spreadsheet holds open, does so before the first file is replaced.
        for name in new:
            (self.path / name).parent.mkdir(parents=True, exist_ok=True)
            if not os.access((self.path / name).parent, os.W_OK):
                raise InputError(f"Cannot write to {(self.path / name).parent}. Allow that, and run again.")
            with suppress(FileNotFoundError):
                (self.path / name).open("rb+").close()
        kept = [self._set_aside(name) for name in self._edited(old)]

        # A run that is killed from here on leaves some old files and some new ones, and both are ours.
        checksums = {name: [checksum(self.staging / name)] for name in new}
        before = {name: [checksum(self.path / name)] for name in old if (self.path / name).is_file()}
        self._write(_CHECKSUMS, {name: before.get(name, []) + checksums.get(name, []) for name in old | new})
        self._write(LIST, sorted(old | new))
        with _uninterrupted():
            for name in sorted(new, key=lambda name: name == "results.json"):
                (self.staging / name).replace(self.path / name)
            for name in old - new:
                (self.path / name).unlink(missing_ok=True)
                with suppress(OSError):
                    (self.path / name).parent.rmdir()
            self._write(LIST, sorted(new))
            self._write(_CHECKSUMS, checksums)
        return kept
