"""Finds how the PyTorch extensions that a program loaded were compiled."""
from __future__ import annotations

import json
import mmap
import shlex
import shutil
import subprocess
from pathlib import Path
from typing import Any, Iterator
from urllib.parse import unquote, urlparse

Json = dict[str, Any]
# An extension that was built in place lies at most so deep in its project.
DEEPEST_PACKAGE = 4


def installed_from(library: Path) -> Iterator[Path]:
    """The folders from which pip installed the packages that hold the library."""
    for site in library.parents:
        if site.name not in ("site-packages", "dist-packages"):
            continue
        for origin in site.glob("*.dist-info/direct_url.json"):
            url = urlparse(json.loads(origin.read_text()).get("url", ""))
            listing = origin.with_name("RECORD")
            if (url.scheme == "file" and listing.exists()
                    and library.name in listing.read_text(errors="replace")):
                yield Path(unquote(url.path))


def build_files(library: Path) -> list[Path]:
    """`load` builds beside the library, and setup.py under its project's build/temp.*."""
    beside = library.with_name("build.ninja")
    if beside.exists():
        return [beside]
    for project in [*installed_from(library), *list(library.parents)[:DEEPEST_PACKAGE]]:
        if found := list(project.glob("build/temp.*/build.ninja")):
            return [max(found, key=lambda each: each.stat().st_mtime)]
    return []


def is_library_folder(folder: str) -> bool:
    return (Path(folder, "Python.h").exists() or Path(folder, "cuda_runtime.h").exists()
            or any((each / "ATen/ATen.h").exists()
                   for each in [Path(folder), *list(Path(folder).parents)[:4]]))


def with_system_headers(arguments: list[str]) -> list[str]:
    """setup.py names PyTorch's headers with -I, as if they were the project's own."""
    result = []
    for each in arguments:
        if each.startswith("-I") and is_library_folder(each[2:]):
            result += [] if Path(each[2:], "cuda_runtime.h").exists() else ["-isystem", each[2:]]
        else:
            result.append(each)
    return result


def commands_in(build_file: Path, search_path: str | None) -> list[Json]:
    ninja = shutil.which("ninja", path=search_path)
    if not ninja:
        raise OSError("ninja is not on PATH")
    listing = subprocess.run([ninja, "-C", str(build_file.parent), "-t", "compdb", "cuda_compile"],
                             capture_output=True, text=True, timeout=60)
    if listing.returncode != 0:
        raise OSError(listing.stderr.strip())
    return [{"directory": each["directory"], "file": str(Path(each["directory"], each["file"])),
             "arguments": with_system_headers(shlex.split(each["command"]))}
            for each in json.loads(listing.stdout)]


def is_cuda_extension(library: Path) -> bool:
    with library.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        return data.find(b"libc10") >= 0 and data.rfind(b".nv_fatbin") >= 0


def extension_commands(events: list[Json], problems: list[str]) -> list[Json]:
    """Entries of a compilation database. What cannot be read is added to problems."""
    paths = {Path(library): event.get("path") for event in events if event["kind"] == "libraries"
             for library in event["libraries"]}
    commands: list[Json] = []
    for library, search_path in paths.items():
        try:
            is_installed = {"site-packages", "dist-packages"} & set(library.parts)
            found = build_files(library)
            if not found and (is_installed or not library.exists() or ".so." in library.name):
                continue
            if not is_cuda_extension(library):
                continue
            if not found:
                raise OSError("its build.ninja is gone. Build it with ninja installed, by "
                              "`python setup.py build_ext --inplace`, or give a database with -p")
            commands += [each for each in commands_in(found[0], search_path)
                         if each not in commands and Path(each["file"]).exists()]
        except (OSError, ValueError, subprocess.SubprocessError) as cause:
            problems.append(f"the build of {library} was not found: {cause}")
    return commands
