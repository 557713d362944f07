"""The instructor's own mission files."""

from collections.abc import Iterable
from pathlib import Path

from praxigram.errors import InputError
from praxigram.simulation.uav import mission
from praxigram.simulation.uav.mission import Mission, load_mission
from praxigram.wording import listed, quoted

_SHIPPED = Path(mission.__file__).with_name("missions")


def load_missions(paths: Iterable[Path]) -> list[Mission]:
    """Read mission files, and the TOML files of folders in order of name."""
    files = {file.resolve(): file for path in paths for file in _files(path)}
    sources: dict[str, Path] = {}
    missions = []
    for file in files.values():
        missions.append(load_mission(file))
        name = missions[-1].name
        if sources.setdefault(name, file) != file:
            raise InputError(
                f"{sources[name]} and {file} both name their mission {quoted(name)}. "
                "Change `name` in one of them."
            )
    return missions


def copy_shipped(folder: Path) -> list[Path]:
    """Copy the shipped missions into a folder, unless that would replace a file."""
    copies = {folder / file.name: file for file in _files(_SHIPPED)}
    try:
        if taken := [copy.name for copy in copies if copy.exists()]:
            raise InputError(f"{folder} already holds {listed(taken)}. Choose another folder.")
        folder.mkdir(parents=True, exist_ok=True)
        for copy, original in copies.items():
            with copy.open("xb") as file:
                file.write(original.read_bytes())
    except OSError as error:
        raise InputError(f"{folder}: {error.strerror}. Choose another folder.") from None
    return list(copies)


def _files(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    if not (files := sorted(path.glob("[!.]*.[tT][oO][mM][lL]"))):
        raise InputError(f"{path} holds no .toml file. Start with --copy-missions FOLDER.")
    return files
