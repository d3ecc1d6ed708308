"""The example programs that come with hamrun."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path

from hamlang.errors import HamError, suggestion


def _folder() -> Path:
    package = Path(__file__).parent
    installed = package / "programs"
    return installed if installed.is_dir() else package.parent / "programs"  # a checkout has them at its top


def shipped_programs() -> dict[str, Path]:
    """Each program's file, by its name without `.ham`."""
    return {path.stem: path for path in sorted(_folder().glob("*.ham"), key=lambda path: path.stem)}


def copy_programs(folder: str | Path, names: Iterable[str] = ()) -> list[Path]:
    """Copies these programs, or all with the studies. Copies nothing if that would replace a file that differs."""
    programs = shipped_programs()
    names = [name.removesuffix(".ham") for name in names]
    files = [] if names else sorted(_folder().glob("*.toml"))
    for name in names or programs:
        if name not in programs:
            raise HamError(f"there is no shipped program '{name}'{suggestion(name, programs)}")
        files += filter(Path.exists, (programs[name], programs[name].with_suffix(".py")))  # and its own domain
    copies = {Path(folder, file.name): file.read_bytes() for file in files}
    for copy, content in copies.items():
        if copy.exists() and copy.read_bytes() != content:
            raise HamError(f"{copy}: already exists and differs from the shipped program; nothing was copied")
    Path(folder).mkdir(parents=True, exist_ok=True)
    for copy, content in copies.items():
        if not copy.exists():
            copy.write_bytes(content)
    return list(copies)
