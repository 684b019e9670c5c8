"""Turns the log of a program's builds into a compilation database. Usage: collect FOLDER

FOLDER holds the log. It gets compile_commands.json, a copy of each source that had no file of the
user's, and embedded.json, which says where those sources stand in the user's files.
"""
from __future__ import annotations

import json
import os
import shlex
import sys
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from extensions import extension_commands
from launches import Program
from literals import Hosts
from standins import ALL_FOR_DEVICE, has_unmarked_function, launchers

Json = dict[str, Any]
DEFAULT_DEVICE = {"--device-as-default-execution-space", "-default-device"}


@dataclass
class Source:
    """A text that was compiled from memory or from a generated file, perhaps in several ways."""
    text: str
    commands: list[tuple[str, list[str]]] = field(default_factory=list)
    names: list[str] = field(default_factory=list)
    headers: dict[str, str] = field(default_factory=dict)
    library: str = ""
    has_launches: bool = False


def read_log(folder: Path) -> list[Json]:
    events = []
    for log in sorted(folder.glob("*.jsonl")):
        # The last line of a process that was killed may be torn.
        events += [json.loads(line) for line in log.read_bytes().split(b"\n")[:-1]]
    return events


def gather(events: list[Json], problems: list[str]) -> tuple[list[Json], list[Source]]:
    """Gives the commands for the user's own files, and the other sources."""
    database = []
    sources: dict[str, Source] = {}

    def add(text: str, directory: str, arguments: list[str]) -> Source:
        source = sources.setdefault(text, Source(text))
        if (directory, arguments) not in source.commands:
            source.commands.append((directory, arguments))
        return source

    for entry in extension_commands(events, problems):
        file = Path(entry["file"])
        if file == Path(entry["directory"], "cuda.cu"):  # load_inline wrote it.
            arguments = [each for each in entry["arguments"] if each != str(file)]
            add(os.fsdecode(file.read_bytes()), entry["directory"],
                arguments + [f"-I{file.parent}"]).has_launches = True
        else:
            database.append(entry)
    for event in events:
        if event["kind"] == "libraries":
            continue
        program = (shlex.split(event["program"]) if event["kind"] == "nvcc"
                   else event["libraries"][:1] or ["libnvrtc.so"])
        source = add(event["source"], event["directory"], program + event["options"])
        source.names += [each for each in event.get("names", []) if each not in source.names]
        source.headers.update(event.get("headers", {}))
        source.library = event.get("library", "")
    return database, list(sources.values())


def write(file: Path, text: str) -> None:
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_bytes(os.fsencode(text))


def describe(source: Source, copy: Path, hosts: Hosts, program: Program) -> Json:
    """Writes the copy, and gives its entry in embedded.json."""
    place = hosts.place(os.fsencode(source.text))
    begin, end = "", ""
    options = {each for _, arguments in source.commands for each in arguments}
    if options & DEFAULT_DEVICE and has_unmarked_function(source.text):
        begin, end = ALL_FOR_DEVICE + "begin", ALL_FOR_DEVICE + "end\n"
    # Findings name other lines in their messages, which is right if both files count alike.
    start = begin + "\n" * max(place.lines_behind(), bool(begin))
    text = start + source.text + ("" if source.text.endswith("\n") else "\n")
    kernels = program.kernels_in(source.text) if source.library == "cupy" else []
    write(copy, text + ("" if source.has_launches else launchers(kernels, source.names, end)))
    for name, header in source.headers.items():
        if not os.path.isabs(name) and ".." not in Path(name).parts:
            write(copy.parent / name, header)
    return {"copy": str(copy), "own_bytes": len(os.fsencode(text)), **place.to_json(start),
            "has_launches": source.has_launches, "kernels": [each.to_json() for each in kernels]}


def collect(folder: Path) -> None:
    events = read_log(folder)
    problems: list[str] = []
    database, sources = gather(events, problems)
    files = sorted({Path(each).resolve() for event in events for each in event["files"]})
    folders = [Path(each) for event in events
               for each in [event["directory"], *event.get("folders", [])]]
    hosts = Hosts(files, folders) if sources else Hosts([], [])
    program = Program(hosts.python_files(), [each.text for each in sources])
    embedded = []
    for number, source in enumerate(sources, 1):
        copy = folder / str(number) / "kernel.cu"
        embedded.append(describe(source, copy, hosts, program))
        names = [f"--name-expression={each}" for each in source.names]
        headers = [f"-I{copy.parent}"] if source.headers else []
        database += [{"directory": directory, "file": str(copy),
                      "arguments": arguments + names + headers + [str(copy)]}
                     for directory, arguments in source.commands]
    # An edit is made for the files as they were in this run.
    used = {part["file"] for each in embedded for part in each["pieces"]}
    used |= {call["file"] for each in embedded for kernel in each["kernels"]
             for call in kernel["calls"]}
    snapshots = {file: folder / f"host-{number}" for number, file in enumerate(sorted(used))}
    for file, snapshot in snapshots.items():
        snapshot.write_bytes(hosts.contents[Path(file)])
    write(folder / "embedded.json",
          json.dumps({"sources": embedded, "problems": problems,
                      "snapshots": {file: str(each) for file, each in snapshots.items()}}))
    if database:
        write(folder / "compile_commands.json", json.dumps(database, indent=1))


if __name__ == "__main__":
    collect(Path(sys.argv[1]).resolve())
