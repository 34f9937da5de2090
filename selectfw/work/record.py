"""The SQLite record of finished units, and of how far a run is."""

import json
import sqlite3
import time
import zlib
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any

from selectfw.errors import InputError

FORMAT = 1
_COMMIT_EVERY = 0.25
"""Seconds. Each commit waits for the disk, so quick units share one."""


class Record:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self.connection, self.committed = connection, 0.0
        self._current: dict[str, set[str]] = {}

    def get(self, key: str) -> bytes | None:
        row = self.connection.execute("SELECT result, checksum FROM units WHERE key = ?", (key,)).fetchone()
        return bytes(row[0]) if row and zlib.crc32(row[0]) == row[1] else None

    def put(self, key: str, result: bytes) -> None:
        self.connection.execute("INSERT OR REPLACE INTO units VALUES (?, ?, ?)", (key, zlib.crc32(result), result))

    def use(self, key: str, origins: Mapping[str, str]) -> None:
        """Note what a unit of this run comes from: the hash that each piece of code or data has today."""
        self.connection.execute("INSERT OR REPLACE INTO origins VALUES (?, ?)", (key, json.dumps(origins)))
        for name, value in origins.items():
            self._current.setdefault(name, set()).add(value)

    def prune(self) -> None:
        """Drop the units of code or data that has changed since, as far as this run has seen."""
        known = self.connection.execute("SELECT key, hashes FROM origins").fetchall()
        stale = [(key,) for key, hashes in known if self._has_changed(json.loads(hashes))]
        self.connection.executemany("DELETE FROM origins WHERE key = ?", stale)
        # Units with no origins are from an earlier release.
        dropped = self.connection.execute("DELETE FROM units WHERE key NOT IN (SELECT key FROM origins)").rowcount
        self.connection.commit()
        if dropped:
            # Giving the space back needs room for a copy. Without it, later units fill the space.
            with suppress(sqlite3.OperationalError):
                self.connection.execute("VACUUM")

    def _has_changed(self, origins: Mapping[str, str]) -> bool:
        return any(value not in self._current[name] for name, value in origins.items() if name in self._current)

    def note(self, name: str, value: Any) -> None:
        """Keep a fact for `selectfw status`."""
        self.connection.execute("INSERT OR REPLACE INTO status VALUES (?, ?)", (name, json.dumps(value)))

    def begin_run(self) -> None:
        # A reader needs no origins, so a record has the same format with them and without.
        self.connection.execute("CREATE TABLE IF NOT EXISTS origins (key TEXT PRIMARY KEY, hashes TEXT NOT NULL)")
        self.connection.execute("DELETE FROM status")

    def notes(self) -> dict[str, Any]:
        return {name: json.loads(value) for name, value in self.connection.execute("SELECT * FROM status")}

    def commit_if_due(self) -> None:
        if time.monotonic() - self.committed > _COMMIT_EVERY:
            self.connection.commit()
            self.committed = time.monotonic()


@contextmanager
def open_record(path: Path | None) -> Iterator[Record]:
    """The record in a file, or with None in a temporary one. What was put in it is kept, however the block ends."""
    try:
        with closing(sqlite3.connect(path or "", timeout=60)) as connection:
            found = connection.execute("PRAGMA user_version").fetchone()[0]
            if found > FORMAT:
                raise InputError(f"{path} has format {found}, and this selectfw reads up to {FORMAT}. Upgrade it.")
            if not found:
                connection.executescript(f"""
                    BEGIN;
                    CREATE TABLE IF NOT EXISTS units (key TEXT PRIMARY KEY, checksum INTEGER, result BLOB);
                    CREATE TABLE IF NOT EXISTS status (name TEXT PRIMARY KEY, value TEXT NOT NULL);
                    PRAGMA user_version = {FORMAT};
                    COMMIT;
                """)
            try:
                yield Record(connection)
            finally:
                connection.commit()
    except sqlite3.DatabaseError as error:
        if isinstance(error, sqlite3.OperationalError):
            raise OSError(f"{path or 'the temporary record'}: {error}") from None
        raise InputError(f"{path} is damaged ({error}). Delete it, and the run starts afresh.") from None
