"""A program's folder as it was, rebuilt in a temporary one from the files that a run kept."""

from __future__ import annotations

import os
from contextlib import suppress
from functools import partial
from pathlib import Path

from runtime.files.inventory import Inventory, listing, under


def build_replica(inventory: Inventory, origin: Path, root: Path) -> Path:
    """Returns the program's folder, under `root` at its old path. All that was not kept is a link into `origin`."""
    home = Path(os.path.abspath(inventory.folder))
    old_path = partial(under, home)

    def mirrored(path: Path) -> Path:
        return root / path.relative_to(path.anchor)

    def original(path: Path) -> Path:
        return under(origin, os.path.relpath(path, home))

    kept = {old_path(name): content for name, content in inventory.kept.items()}
    listed = {pattern: old_path(pattern).parent for pattern in inventory.listings}
    folders = {home, old_path(inventory.working or "."), *listed.values(), *(path.parent for path in kept)}
    top = Path(os.path.commonpath([home.parent, *folders, *map(old_path, inventory.files)]))
    folders |= {parent for folder in folders for parent in folder.parents if parent.is_relative_to(top)}
    for folder in folders:
        mirrored(folder).mkdir(parents=True, exist_ok=True)
    for path, content in kept.items():  # before there is any link to write through
        mirrored(path).write_bytes(content)

    links = {folder / entry.name for folder in folders for entry in original(folder).glob("*")}
    for pattern, folder in listed.items():  # A listing shows what it did, even of files that have gone.
        links -= {folder / name for name in listing(origin, pattern)}
        links |= {folder / Path(name).name for name in inventory.listings[pattern]}
    for path in links - folders - kept.keys():
        with suppress(OSError):  # Windows may allow no links, and the kept files need none.
            mirrored(path).symlink_to(original(path))
    return mirrored(home)
