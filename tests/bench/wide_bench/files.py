"""Data files of random numbers, in each format that bip reads."""

import json
import struct
import zipfile
import zlib
from array import array
from functools import partial
from math import isqrt
from pathlib import Path
from random import Random

from .case import Writer


def numbers(count: int, random: Random) -> list[float]:
    """A block is repeated, since drawing takes far longer than reading."""
    block = [random.gauss(0, 30) for _ in range(min(count, 5000))]
    return (block * (count // len(block) + 1))[:count]


def table(digits: int, separator: str, path: Path, count: int, random: Random) -> None:
    columns = 4
    entries = [f"{number:.{digits}g}" for number in numbers(min(count, 20_000), random)]
    block = "".join(separator.join(entries[i : i + columns]) + "\n" for i in range(0, len(entries), columns))
    path.write_text(separator.join("wxyz") + "\n" + block * (count // len(entries)))


def record_with_gaps(path: Path, count: int, random: Random) -> None:
    levels = (0.7 * (3 * row > count) + random.gauss(0, 0.05) for row in range(count))
    path.write_text("y\n" + "".join("NA\n" if random.random() < 0.15 else f"{level}\n" for level in levels))


def stan_json(path: Path, count: int, random: Random) -> None:
    block = json.dumps(numbers(min(count, 5000), random))[1:-1]
    path.write_text('{"y": [' + ", ".join([block] * max(1, count // 5000)) + "]}")


def npy_bytes(count: int, random: Random) -> bytes:
    header = f"{{'descr': '<f8', 'fortran_order': False, 'shape': ({count},), }}".ljust(117) + "\n"
    return b"\x93NUMPY\1\0" + struct.pack("<H", len(header)) + header.encode() + doubles(count, random)


def doubles(count: int, random: Random) -> bytes:
    return array("d", numbers(count, random)).tobytes()


def npy(path: Path, count: int, random: Random) -> None:
    path.write_bytes(npy_bytes(count, random))


def npz(path: Path, count: int, random: Random) -> None:
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("y.npy", npy_bytes(count, random))


def matlab(path: Path, count: int, random: Random) -> None:
    """Level 5, whose elements are a type, a length and bytes padded to 8."""

    def element(kind: int, content: bytes) -> bytes:
        return struct.pack("<II", kind, len(content)) + content + bytes(-len(content) % 8)

    int8, int32, uint32, double, matrix, double_class = 1, 5, 6, 9, 14, 6
    parts = (
        element(uint32, struct.pack("<II", double_class, 0)),
        element(int32, struct.pack("<ii", count, 1)),
        element(int8, b"y"),
        element(double, doubles(count, random)),
    )
    path.write_bytes(b"MATLAB 5.0 MAT-file".ljust(124) + b"\0\1IM" + element(matrix, b"".join(parts)))


def matrix_market(path: Path, count: int, random: Random) -> None:
    """An entry is three numbers."""
    side = isqrt(count)
    rows = [f"{random.randint(1, side)} {random.randint(1, side)} {x}\n" for x in numbers(count // 3, random)]
    path.write_text(
        f"%%MatrixMarket matrix coordinate real general\n{side} {side} {len(rows)}\n{''.join(rows)}"
    )


def png(path: Path, count: int, random: Random) -> None:
    def chunk(content: bytes) -> bytes:
        return struct.pack(">I", len(content) - 4) + content + struct.pack(">I", zlib.crc32(content))

    side = isqrt(count)
    header = b"IHDR" + struct.pack(">IIBBBBB", side, side, 8, 0, 0, 0, 0)
    pixels = zlib.compress(b"".join(b"\0" + random.randbytes(side) for _ in range(side)), 1)
    path.write_bytes(b"\x89PNG\r\n\x1a\n" + chunk(header) + chunk(b"IDAT" + pixels) + chunk(b"IEND"))


def tiff(path: Path, count: int, random: Random) -> None:
    """One strip of 16-bit grey, before its directory."""
    side = isqrt(count)
    pixels = random.randbytes(2 * side * side)
    width, height, bits, photometric, strip_offset, strip_bytes = 256, 257, 258, 262, 273, 279
    tags = {width: side, height: side, bits: 16, photometric: 1, strip_offset: 8, strip_bytes: len(pixels)}
    directory = b"".join(struct.pack("<HHII", tag, 4, 1, value) for tag, value in tags.items())
    start = b"II*\0" + struct.pack("<I", 8 + len(pixels))
    path.write_bytes(start + pixels + struct.pack("<H", len(tags)) + directory + bytes(4))


# A file's name, its writer, and how the model takes its numbers.
FORMATS: dict[str, tuple[Writer, str]] = {
    "long.csv": (partial(table, 17, ","), ".y"),
    "short.csv": (partial(table, 5, ","), ".y"),
    "blanks.txt": (partial(table, 8, "  "), ".y"),
    "data.json": (stan_json, ".y"),
    "data.npy": (npy, ""),
    "data.npz": (npz, ".y"),
    "data.mat": (matlab, ".y"),
    "data.mtx": (matrix_market, ""),
    "data.png": (png, ""),
    "data.tif": (tiff, ""),
    "data.tiff": (tiff, ""),
}
