"""Refuse, while it is read, text that no table needs and no memory holds."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, Any

from oncoalign._utils.checks import check_fits

MAX_LINE_BYTES = 2**25
#: A compressed file may grow to this size, or by this factor, whichever is more. Tables of zeros and ones reach 100.
FREE_BYTES, MAX_EXPANSION = 2**26, 500
STEP_BYTES = 2**20
#: Reading goes on only while this much memory is free.
SPARE_BYTES = 2**27
SMALLER = "Split the table, or use a machine with more memory."


@contextmanager
def damage_named(path: object, problem: str = "cut short, damaged or misnamed") -> Iterator[None]:
    """Give one message for the errors of unpackers, each of which has classes of its own."""
    try:
        yield
    except MemoryError:
        raise
    except Exception as error:
        raise ValueError(f"{path} is {problem} ({error}). Download or save it again.") from error


class Limited(io.RawIOBase):
    """The bytes of `unpacked`, which draws on the file `packed`."""

    def __init__(self, unpacked: IO[bytes], packed: IO[bytes]) -> None:
        self.unpacked, self.packed = unpacked, packed
        self.position = self.line_start = 0
        self.next_check = 4 * STEP_BYTES

    def readable(self) -> bool:
        return True

    seekable = readable

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        if whence == io.SEEK_SET:
            self.position = self.line_start = self.unpacked.seek(offset)
            self.next_check = self.position + 4 * STEP_BYTES
        return self.position

    def readinto(self, buffer: Any) -> int:
        with damage_named(name := self.packed.name):
            data = self.unpacked.read(min(len(buffer), STEP_BYTES))
        if (end := data.rfind(b"\n")) >= 0 or (end := data.rfind(b"\r")) >= 0:
            self.line_start = self.position + end
        self.position += len(data)
        if self.position - self.line_start > MAX_LINE_BYTES:
            raise ValueError(
                f"{name} has a line past the limit of {MAX_LINE_BYTES:,} bytes. If it is a table, transpose it or "
                "save it as .h5ad."
            )
        if self.position > max(FREE_BYTES, MAX_EXPANSION * self.packed.tell()):
            raise ValueError(
                f"{name} unpacks to more than {MAX_EXPANSION} times its size, which is the limit. If you trust it, "
                "unpack it first."
            )
        if self.position > self.next_check:  # a check takes longer than a small read
            self.next_check = self.position + 2 * STEP_BYTES
            check_fits(SPARE_BYTES, f"Reading more of {name}", SMALLER)
        buffer[: len(data)] = data
        return len(data)

    def look_ahead(self) -> None:
        """Read on while the file expands suspiciously, so that one past the limit is refused before it is parsed."""
        # Unpackers take up to a step more from the file than they have used.
        while self.position > MAX_EXPANSION / 5 * (self.packed.tell() - STEP_BYTES) and self.read(STEP_BYTES):
            pass
