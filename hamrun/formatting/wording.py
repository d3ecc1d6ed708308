"""Phrases that the reports share."""

from collections.abc import Callable, Sequence


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def listed(items: Sequence[str], most: int = 6) -> str:
    return ", ".join(items[:most]) + (f" and {len(items) - most:,} more" if len(items) > most else "")


def aligned(rows: list[list[str]], justify: Callable[[str, int], str] = str.ljust) -> list[str]:
    """Each row as a line, with its cells in columns. The first is a label, and always keeps to the left."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return ["  ".join([label.ljust(widths[0]), *map(justify, cells, widths[1:])]).rstrip() for label, *cells in rows]
