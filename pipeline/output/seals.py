"""Telling our own unchanged output from a user's file.

Each output ends in a seal: our name and a checksum of all before it, in a place that its format
leaves for comments. A name alone would outlast an edit, since editors keep comments.
"""

import hashlib
import os
import re
import sqlite3
import zipfile
import zlib
from collections.abc import Callable
from contextlib import closing, suppress
from pathlib import Path
from typing import BinaryIO

_NAME = b"terrain-pipeline "
_DIGITS = 16
_SEAL = re.compile(_NAME + b"[0-9a-f]{%d}" % _DIGITS)
_SQLITE = b"SQLite format 3\0"


def _png_chunk(body: bytes) -> bytes:
    return (len(body) - 4).to_bytes(4) + body + zlib.crc32(body).to_bytes(4)


#: By how a file starts: the length of its usual ending, and the ending that holds a seal.
_ENDINGS: dict[bytes, tuple[int, Callable[[bytes], bytes]]] = {
    b"\x89PNG": (12, lambda seal: _png_chunk(b"tEXtSoftware\0" + seal) + _png_chunk(b"IEND")),
    b"GIF8": (1, lambda seal: b"!\xfe%c%b\0;" % (len(seal), seal)),
    b"II": (0, lambda seal: seal),  # A TIFF is read by offsets, and none leads here.
    b"PK": (2, lambda seal: len(seal).to_bytes(2, "little") + seal),
    b"<": (0, lambda seal: b"<!-- %b -->\n" % seal),
    b"{": (2, lambda seal: b',\n"generator":"%b"}\n' % seal),
}

# Release 0.1.2 sealed nothing. Its files are known by their layout, which no PNG shows.
_OLD_LAYOUTS = (
    rb'\A<svg [^\n]* stroke-linejoin="round">\n<title>.*\n<g transform="matrix\(.*"evenodd">\n',
    rb'\A<!DOCTYPE html>(?s:.*)<p id="route" role="status">(?s:.*)<script type="text/plain" id=',
    rb'\A\{"type":"FeatureCollection","name":.*,"features":\[\r?\n'
    rb'\{"type":"Feature","id":1,"properties":\{"layer":"\w+","id":1',
    rb'\A\{\r?\n"name":.*\n"version":"0\.1\.\d",\r?\n"fingerprint":"',
    rb'\AII(?s:.*)<GDALMetadata>\n  <Item name="map">.*\n(  <Item name="DESCRIPTION".*\n){8}'
    rb".*>closest_chokepoint</Item>\n</GDALMetadata>\n\0\Z",
)
#: Checksums of the names in its GeoPackage (tables and columns) and its snapshot (arrays).
_OLD_NAMES = (b"76c8c825976037bc", b"0dd128d629bda8ee")


def seal(path: Path) -> None:
    """Seal a finished draft. A backup gets no seal, so that no other output replaces it."""
    if _is_geopackage(path):
        try:
            with closing(sqlite3.connect(path)) as package, package:
                text = (_NAME + _rows_checksum(package)).decode()
                package.execute("UPDATE gpkg_contents SET description = ?", [text])
        except sqlite3.Error as error:
            raise OSError(str(error)) from error
    elif not is_backup(path):
        with path.open("r+b") as file:
            seal_stream(file)


def seal_stream(file: BinaryIO) -> None:
    """Seal any format but a GeoPackage, on disk or in memory."""
    if kind := _ending_of(file):
        usual, ending = kind
        file.seek(max(file.seek(0, os.SEEK_END) - 64, 0))
        if _SEAL.search(file.read()):  # A snapshot that is exported has been through here.
            return
        checksum = _checksum(file, file.seek(0, os.SEEK_END) - usual)
        file.write(ending(_NAME + checksum))


def is_ours(path: Path) -> bool:
    """Say whether replacing a file would lose nothing of a user's."""
    size = path.stat().st_size
    with suppress(sqlite3.Error, zipfile.BadZipFile), path.open("rb") as file:
        if _is_geopackage(path):
            return _is_our_geopackage(path)
        if not (kind := _ending_of(file)):
            return size == 0
        _, ending = kind
        body = max(size - len(ending(_NAME + bytes(_DIGITS))), 0)
        file.seek(max(size - 2**16, 0))
        if _SEAL.search(tail := file.read()):
            return tail.endswith(ending(_NAME + _checksum(file, body)))
        file.seek(0)
        head = file.read(2**16)
        if head.startswith(b"PK"):
            return _names_checksum(zipfile.ZipFile(file).namelist()) in _OLD_NAMES
        return any(re.match(layout, head + tail) for layout in _OLD_LAYOUTS)
    return False


def is_backup(path: Path) -> bool:
    with suppress(zipfile.BadZipFile), zipfile.ZipFile(path) as archive:
        return "facts.npy" not in archive.namelist()
    return False


def _ending_of(file: BinaryIO) -> tuple[int, Callable[[bytes], bytes]] | None:
    file.seek(0)
    start = file.read(4)
    return next((kind for magic, kind in _ENDINGS.items() if start.startswith(magic)), None)


def _checksum(file: BinaryIO, length: int) -> bytes:
    """Return the checksum of a file's first bytes, and leave it just after them."""
    digest = hashlib.sha256()
    file.seek(0)
    for start in range(0, length, 2**20):
        digest.update(file.read(min(2**20, length - start)))
    return digest.hexdigest()[:_DIGITS].encode()


def _names_checksum(names: list[str]) -> bytes:
    return hashlib.sha256(repr(sorted(names)).encode()).hexdigest()[:_DIGITS].encode()


def _is_geopackage(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(len(_SQLITE)) == _SQLITE


def _is_our_geopackage(path: Path) -> bool:
    """A GIS changes a GeoPackage's bytes just by opening it, so its seal covers the rows."""
    with closing(sqlite3.connect(f"{path.as_uri()}?mode=rw", uri=True)) as package:
        seals = {text for (text,) in package.execute("SELECT description FROM gpkg_contents")}
        if seals != {""}:
            return seals == {(_NAME + _rows_checksum(package)).decode()}
        columns = "SELECT ?1 || '.' || name FROM pragma_table_info(?1)"
        names = [name for t in _tables(package) for (name,) in package.execute(columns, [t])]
        # The layers were written one after another, within a minute. An edit moves a layer's time.
        times = "SELECT julianday(last_change) * 24 * 60 FROM gpkg_contents ORDER BY rowid"
        minutes = [minute or 0 for (minute,) in package.execute(times)]
        is_unedited = minutes == sorted(minutes) and minutes[-1] - minutes[0] < 1
        return is_unedited and _names_checksum(names) in _OLD_NAMES


def _rows_checksum(package: sqlite3.Connection) -> bytes:
    digest = hashlib.sha256()
    for table in _tables(package):
        rows = package.execute('SELECT * FROM "{}"'.format(table.replace('"', '""')))
        digest.update(repr((table, rows.description)).encode())
        for row in rows:
            digest.update(repr(row).encode())
    return digest.hexdigest()[:_DIGITS].encode()


def _tables(package: sqlite3.Connection) -> list[str]:
    """Return the tables and views that hold data, not the format's own accounts and indices."""
    found = package.execute("SELECT name FROM sqlite_master WHERE type IN ('table', 'view')")
    accounts = re.compile("rtree_|sqlite_|gpkg_(?!metadata$)")
    return sorted(name for (name,) in found if not accounts.match(name))
