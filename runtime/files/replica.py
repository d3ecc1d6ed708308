"""A program's folder as it was, rebuilt in a temporary one from the files that a run kept."""

from __future__ import annotations

import logging
import os
import shutil
import tempfile
import weakref
from contextlib import suppress
from functools import partial
from pathlib import Path

from runtime.files.inventory import Inventory, Stamp, listing, stamp, under

logger = logging.getLogger("hamrun")


class Replica:
    """It lasts as long as this object does, or for good if the domain has written in it."""

    def __init__(self, inventory: Inventory, texts: dict[str, str], origin: Path) -> None:
        root = Path(tempfile.mkdtemp(prefix="hamrun-")).resolve()
        contents = {name: text.encode() for name, text in texts.items()} | inventory.kept
        self.folder = _build(inventory, contents, origin, root)
        weakref.finalize(self, _remove, root, _stamps(root), os.getpid())


def _build(inventory: Inventory, contents: dict[str, bytes], origin: Path, root: Path) -> Path:
    """Returns the program's folder, under `root` at its old path. All that was not kept is a link into `origin`."""
    home = Path(os.path.abspath(inventory.folder))
    old_path = partial(under, home)

    def mirrored(path: Path) -> Path:
        return root / path.relative_to(path.anchor)

    def original(path: Path) -> Path:
        return under(origin, os.path.relpath(path, home))

    kept = {old_path(name): content for name, content in contents.items()}
    listed = {pattern: old_path(pattern).parent for pattern in inventory.listings}
    folders = {home, old_path(inventory.working or "."), *listed.values(), *(path.parent for path in kept)}
    folders |= {old_path(name) for name in inventory.outputs if not under(origin, name).is_dir()}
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
    for path in links - folders - kept.keys() - set(map(old_path, inventory.absent)):
        with suppress(OSError):  # Windows may allow no links, and the kept files need none.
            mirrored(path).symlink_to(original(path))
    return mirrored(home)


def _stamps(root: Path) -> dict[Path, Stamp | None]:
    files = (Path(folder, name) for folder, _, names in os.walk(root) for name in names)
    return {path: stamp(path) for path in files if not path.is_symlink() and path.parent.name != "__pycache__"}


def _remove(root: Path, built: dict[Path, Stamp | None], process: int) -> None:
    if os.getpid() != process:  # A fork's copy of the object owns nothing.
        return
    if written := [str(path) for path, now in _stamps(root).items() if built.get(path) != now]:
        logger.warning("The domain ran in a copy of its folder, where it wrote %s", ", ".join(written))
    else:
        shutil.rmtree(root, ignore_errors=True)
