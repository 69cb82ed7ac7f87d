"""Opens a CSV file or a workbook that the user has named."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import BinaryIO

from sheethook.errors import UserError
from sheethook.files.unclear import Unclear


@contextmanager
def opened(file: Path, ending: str = "") -> Iterator[BinaryIO]:
    """Open a file to be read more than once, even a pipe. What is unclear becomes a UserError."""
    with ExitStack() as stack:
        try:
            stream: BinaryIO = stack.enter_context(file.open("rb"))
            if not stream.seekable():
                copy = stack.enter_context(tempfile.TemporaryFile())
                shutil.copyfileobj(stream, copy)
                stream = copy
        except OSError as error:
            raise UserError(f"{file}: {error.strerror}. {ending}".strip()) from None
        try:
            yield stream
        except Unclear as error:
            gap = "\n" if "\n" in str(error) else " "
            raise UserError(f"{file}: {error}{gap}{ending}".strip()) from None
