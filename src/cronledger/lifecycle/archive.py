"""Opens the file that `export` wrote, and checks it."""

import json
import zlib
from collections.abc import Iterator
from typing import IO, Any
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile

from cronledger.config import values
from cronledger.errors import StorageError, UsageError
from cronledger.lifecycle.exporting import FORMAT, MANIFEST, count_rows

LARGEST_MANIFEST = 64 << 20
#: An export is written unpacked, and its Parquet gains little if someone zips it again.
MOST_UNPACKING = 100
_CHUNK_BYTES = 1 << 20
# What the zip reader and the manifest's readers raise, according to which bytes are wrong.
_DAMAGE = (BadZipFile, zlib.error, EOFError, KeyError, TypeError, ValueError, RuntimeError, OSError)


class Export:
    """A file that has been read through and found whole."""

    def __init__(self, file: IO[bytes], name: str) -> None:
        try:
            self._archive = ZipFile(file)
            self._refuse_excess()
            manifest = json.loads(b"".join(self.chunks(MANIFEST)))
            if manifest["format"] != FORMAT:
                raise UsageError(
                    f"{name} is in a newer format. Import it with release {manifest['release']}."
                )
            self.id = values.ascii_line(manifest["id"])
            self.tables = values.map_of(_table)(manifest["tables"])
            self.rows = count_rows(self.tables)
            for entry in self.tables.values():
                for piece in entry["pieces"]:
                    for _ in self.chunks(piece):
                        pass  # The checksum is compared at the end.
        except _DAMAGE as error:
            raise StorageError(
                f"{name} is damaged, cut short or no cronledger export, so nothing was imported: {error}"
            ) from None

    def chunks(self, member: str) -> Iterator[bytes]:
        with self._archive.open(member) as file:
            while chunk := file.read(_CHUNK_BYTES):
                yield chunk

    def _refuse_excess(self) -> None:
        members = self._archive.infolist()
        # The zip reader unpacks the other kinds without a bound.
        if any(member.compress_type not in (ZIP_STORED, ZIP_DEFLATED) for member in members):
            raise ValueError("it is packed with another method than deflate.")
        if self._archive.getinfo(MANIFEST).file_size > LARGEST_MANIFEST:
            raise ValueError(f"its manifest is larger than the limit of {LARGEST_MANIFEST >> 20} MiB.")
        packed = sum(member.compress_size for member in members)
        if sum(member.file_size for member in members) > LARGEST_MANIFEST + MOST_UNPACKING * packed:
            raise ValueError(f"it unpacks to more than the limit of {MOST_UNPACKING} times its size.")


def _table(entry: Any) -> dict[str, Any]:
    return {
        "columns": values.list_of(values.text)(entry["columns"]),
        "pieces": values.map_of(values.whole_number(0, 2**62))(entry["pieces"]),
    }
