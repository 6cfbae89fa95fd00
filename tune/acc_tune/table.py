"""Adds rows to a table that other processes may be adding to. The library does the reading."""

from __future__ import annotations

import csv
import fcntl
import io
import os
import re
import shutil
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from dbcsr_acc.binding import Device

from . import TuneError
from .library import DEFAULT_KERNEL, DEFAULT_STACK, Library, Shape, Target

Row = dict[str, str]

COSTS = Target(Shape("", 0, 0, 0), "sparse", DEFAULT_STACK)  # the row with the sparse product's costs
DEVICE = ["device", "arch", "backend"]
DEFAULTS = {"kernel": DEFAULT_KERNEL, "stack": DEFAULT_STACK}
KEY = [*DEVICE, *Shape._fields, *DEFAULTS]
MEASURED = ["entries", "gflops", "heuristic_gflops"]


def default_path(device: Device) -> Path:
    data = Path(os.environ.get("XDG_DATA_HOME", ""))
    folder = (data if data.is_absolute() else Path.home() / ".local/share") / "dbcsr_acc/params"
    return folder / ("-".join(re.findall("[a-z0-9]+", f"{device.name} {device.backend}".lower())) + ".csv")


def target_of(row: Row) -> Target:
    shape = Shape(row.get("type", "").lower(), *(int(row.get(name, 0)) for name in "mnk"))
    return Target(shape, row.get("kernel", DEFAULT_KERNEL).lower(), row.get("stack", DEFAULT_STACK).lower())


def key_of(row: Row) -> tuple[tuple[str, ...], Shape, str, str]:
    target = target_of(row)
    return tuple(row.get(name, "").lower() for name in DEVICE), target.shape, target.kernel, target.stack


def key_cells(device: Device, target: Target) -> Row:
    cells = device.name, device.arch, device.backend, *target.shape, target.kernel, target.stack
    return {name: str(cell) for name, cell in zip(KEY, cells) if cell}


def values_of(row: Row) -> Row:
    return {name: cell for name, cell in row.items() if cell and name not in KEY}


def format_table(comments: list[str], rows: list[Row]) -> bytes:
    others = dict.fromkeys(name for row in rows for name in row if name not in KEY + MEASURED)
    columns = [*KEY, *others, *MEASURED]
    ordered = sorted(rows, key=key_of)
    version = 3 if COSTS in map(target_of, rows) else 2
    text = io.StringIO()
    text.writelines(f"{line}\n" for line in (f"# dbcsr_acc params version={version}", *comments))
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(columns)
    writer.writerows([row.get(name, DEFAULTS.get(name, "")) for name in columns] for row in ordered)
    return text.getvalue().encode(errors="surrogateescape")


def replace_file(path: Path, content: bytes) -> None:
    """Readers see the old file or the new one. Raises PermissionError if the owner would change."""
    part = path.with_name(f".{path.name}.part")  # one name will do under the lock, so kills pile nothing up
    about = path.stat()
    part.unlink(missing_ok=True)
    try:
        with part.open("xb") as file:
            os.fchown(file.fileno(), about.st_uid, about.st_gid)
            shutil.copystat(path, part)  # with the access control list
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
    except BaseException:
        part.unlink(missing_ok=True)
        raise
    part.replace(path)  # this ends the lock, and the name may at once be another writer's


def overwrite_file(path: Path, content: bytes) -> None:
    """Gets the room first, so that a full disk loses nothing, and then changes the text in one write."""
    with path.open("r+b") as file:
        size = file.seek(0, os.SEEK_END)
        file.write(b"\n" * (len(content) - size))
        file.flush()
        os.fsync(file.fileno())
        file.seek(0)
        file.write(content.ljust(size, b"\n"))
        file.truncate(len(content))
        os.fsync(file.fileno())


class Table:
    def __init__(self, library: Library, path: Path) -> None:
        self.library, self.path = library, path.resolve()

    @contextmanager
    def locked(self) -> Iterator[None]:
        if self.path.exists() and not self.path.is_file():
            raise TuneError(f"{self.path} is not a file")
        self.path.parent.mkdir(parents=True, exist_ok=True)
        while True:
            with self.path.open("a") as file:
                try:
                    fcntl.flock(file, fcntl.LOCK_EX)
                except OSError as error:
                    raise TuneError(f"cannot lock {self.path} ({error}): give another --output") from error
                # Whoever held the lock has put a new file in its place.
                if os.path.samestat(os.fstat(file.fileno()), self.path.stat()):
                    yield
                    return

    def add(self, new_rows: Iterable[Row], replace: bool, new_comments: Sequence[str] = ()) -> list[Row]:
        """Gives the rows that were not taken, since the table has another for their device and shape."""
        with self.locked():
            try:
                comments, rows = self.library.read_table(self.path)
            except TuneError as error:
                raise TuneError(f"{error}: correct it, or give another --output") from error
            places = {key_of(row): place for place, row in reversed(list(enumerate(rows)))}
            known_comments, refused = set(comments), []
            for row in new_rows:
                place = places.setdefault(key_of(row), len(rows))
                if place == len(rows):
                    rows.append(row)
                elif replace:
                    rows[place] = {**rows[place], **row}
                elif values_of(rows[place]) != values_of(row):
                    refused.append(row)
            self.write(comments + [line for line in new_comments if line not in known_comments], rows)
            return refused

    def write(self, comments: list[str], rows: list[Row]) -> None:
        content = format_table(comments, rows)
        try:
            replace_file(self.path, content)
        except PermissionError:
            overwrite_file(self.path, content)  # a colleague's table stays theirs
