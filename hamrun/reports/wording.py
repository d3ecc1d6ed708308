"""Phrases that the reports share."""

from collections.abc import Callable


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def aligned(rows: list[list[str]], justify: Callable[[str, int], str] = str.ljust) -> list[str]:
    """Each row as a line, with its cells in columns. The first is a label, and always keeps to the left."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return ["  ".join([label.ljust(widths[0]), *map(justify, cells, widths[1:])]).rstrip() for label, *cells in rows]
