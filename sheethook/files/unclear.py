"""The error with which a file is refused, and the list of the lines that cause it."""

MAX_LISTED = 200


class Unclear(Exception):
    """A file cannot be read without a guess. The message names the cause and the fix."""


class Faults:
    """What is unclear in a file's lines, gathered so that the owner can mend it all at once."""

    def __init__(self) -> None:
        self._listed: list[str] = []
        self._count = 0

    def add(self, fault: str) -> None:
        self._count += 1
        if len(self._listed) < MAX_LISTED:
            self._listed.append(fault)

    def raise_if_any(self) -> None:
        """Raise Unclear with a line for each fault."""
        if self._count == 1:
            raise Unclear(self._listed[0])
        if not self._count:
            return
        lines = [f"{self._count:,} things are unclear.", *self._listed]
        if others := self._count - len(self._listed):
            lines.append(f"Further down: {others:,} more.")
        raise Unclear("\n  ".join(lines))
