"""The container: a zip archive of a JSON manifest and of arrays that can be mapped in place."""

import functools
import json
import math
import os
import struct
import zipfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

import numpy as np
from numpy.lib import format as npy
from numpy.typing import NDArray

from cytobayes._runtime.arguments import FilePath
from cytobayes._runtime.files import replacing
from cytobayes._runtime.memory import TooLargeError, check_memory, memory_left

MAPPED_BYTES = 2**20  # a smaller array is copied

_MANIFEST = "manifest.json"
_LOCAL_HEADER = struct.Struct("<26xHH")  # it ends with the lengths of the name and the extra field
_EXTRA = struct.Struct("<HH")  # an extra field's id and length
_ZIP64_EXTRA, _PADDING_ID = 20, 0xCB01  # readers skip an id that they do not know


def write(path: FilePath, manifest: dict[str, Any], arrays: Sequence[NDArray[Any]]) -> None:
    with replacing(path) as file, zipfile.ZipFile(file, "w") as archive:
        archive.writestr(zipfile.ZipInfo(_MANIFEST), json.dumps(manifest, allow_nan=False))
        for index, array in enumerate(arrays):
            entry = _aligned_entry(f"{index}.npy", file.tell())
            with archive.open(entry, "w", force_zip64=True) as member:
                npy.write_array(member, array, allow_pickle=False)


def _aligned_entry(name: str, position: int) -> zipfile.ZipInfo:
    """NumPy aligns an array within its own file, so that file must begin aligned too."""
    header = _LOCAL_HEADER.size + len(name) + _EXTRA.size + _ZIP64_EXTRA
    padding = -(position + header) % npy.ARRAY_ALIGN
    entry = zipfile.ZipInfo(name)
    entry.extra = _EXTRA.pack(_PADDING_ID, padding) + bytes(padding)
    return entry


@contextmanager
def blaming(path: FilePath) -> Iterator[None]:
    try:
        yield
    except TooLargeError:
        raise
    except Exception as damage:  # zipfile, json and NumPy each have their own kinds
        raise ValueError(f"{path} is damaged, or is not a cytobayes file: {damage}") from damage


@contextmanager
def opened(path: FilePath) -> Iterator[tuple[Any, Callable[[int], NDArray[Any]]]]:
    """The manifest, and a function that gives each array by its number."""
    with Path(path).open("rb") as file, blaming(path):
        reader = _Reader(path, file)
        yield json.loads(reader.archive.read(_MANIFEST)), functools.cache(reader.array)


class _Reader:
    def __init__(self, path: FilePath, file: IO[bytes]) -> None:
        self._path, self._file, self._size = path, file, os.fstat(file.fileno()).st_size
        self.archive = zipfile.ZipFile(file)
        entries = self.archive.infolist()
        # With no compression and no overlap, the file's size bounds the work that it can ask for.
        if any(entry.compress_type != zipfile.ZIP_STORED for entry in entries):
            raise ValueError("its members are compressed")
        if sum(entry.file_size for entry in entries) > self._size:
            raise ValueError("its members are larger than it is")
        copied = sum(entry.file_size for entry in entries if not _is_mapped(entry))
        check_memory(str(path), copied, "open it on a larger machine")

    def array(self, index: int) -> NDArray[Any]:
        entry = self.archive.getinfo(f"{index}.npy")
        with self.archive.open(entry) as member:
            if _is_mapped(entry):
                return self._mapped(entry, member)
            array: NDArray[Any] = npy.read_array(member, allow_pickle=False)
            if member.read(1):  # reaching the end is also what tests the checksum
                raise ValueError(f"array {index} is longer than its header says")
            return array

    def _mapped(self, entry: zipfile.ZipInfo, member: IO[bytes]) -> NDArray[Any]:
        if npy.read_magic(member) != (1, 0):
            raise ValueError(f"{entry.filename} is not an array of plain numbers")
        shape, fortran_order, dtype = npy.read_array_header_1_0(member)
        header, length = member.tell(), math.prod(shape) * dtype.itemsize
        if header + length != entry.file_size:
            raise ValueError(f"{entry.filename} is not as long as its header says")
        while member.read(MAPPED_BYTES):  # for the checksum
            pass
        self._file.seek(entry.header_offset)
        lengths = _LOCAL_HEADER.unpack(self._file.read(_LOCAL_HEADER.size))
        start = self._file.tell() + sum(lengths) + header
        values = self._mapping[start : start + length].view(dtype)
        return values.reshape(shape, order="F" if fortran_order else "C")

    @functools.cached_property
    def _mapping(self) -> NDArray[np.uint8]:
        """One for all arrays, since each would hold a file descriptor."""
        # The system sets memory aside for a private mapping that may be written to.
        writable = 2 * self._size < memory_left()
        try:
            return np.memmap(self._file, np.uint8, "c" if writable else "r")
        except OSError as refusal:  # such as under ulimit -v
            raise TooLargeError(
                f"{self._path} needs {self._size / 1e9:,.2f} GB of memory to map: {refusal}"
            ) from None


def _is_mapped(entry: zipfile.ZipInfo) -> bool:
    return entry.filename != _MANIFEST and entry.file_size >= MAPPED_BYTES
