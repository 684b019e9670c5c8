"""Finds where a kernel's source stands in the user's files: in string literals, or as a file."""
from __future__ import annotations

import ast
import bisect
import difflib
import io
import os
import re
import tokenize
import warnings
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Iterator

# A shorter literal is in a source by chance.
SHORTEST = 24
NEIGHBOURS = ("*.cu", "*.cuh", "*.cpp", "*.cc", "*.h", "*/*.cu", "*/*.cuh", "*/*.cpp")
MOST_NEIGHBOURS = 200
ESCAPE = rb"\\(?:\r?\n|x\w\w|u\w{4}|U\w{8}|N\{[^}]*\}|[0-7]{1,3}|[\\'\"abfnrtv])"


@dataclass
class Literal:
    file: Path
    value: bytes
    # Pairs of an offset in the value and one in the file, from which the two run alike.
    anchors: list[tuple[int, int]]
    quote: str = ""
    escapes: bool = False
    newline: str = "\n"  # As a new line is written in it. Empty if it can have none.

    def offset_in_file(self, offset: int) -> int:
        own, other = self.anchors[bisect.bisect(self.anchors, (offset + 1,)) - 1]
        return other + offset - own


def decoded(file: Path, body: bytes, start: int, prefix: str, quote: str,
            margin: bytes = b"") -> Literal:
    """Body is what stands between the quotes, from byte start of the file."""
    escapes = "r" not in prefix
    special = [rb"(?:\r?\n|\A)" + margin] if margin else []
    special += [rb"\r\n"] + [ESCAPE] * escapes
    if margin:  # textwrap.dedent also empties the lines that are only blanks.
        special.insert(0, rb"\r?\n[ \t]*(?=\r?\n|\Z)")
    value, anchors, done = bytearray(), [(0, start)], 0
    for match in re.finditer(b"|".join(special), body):
        value += body[done:match.start()]
        if match[0].startswith(b"\\"):
            meant = ast.literal_eval(f"{prefix}'''{match[0].decode()}'''")
            value += meant if isinstance(meant, bytes) else os.fsencode(meant)
        elif b"\n" in match[0]:
            value += b"\n"
        done = match.end()
        anchors.append((len(value), start + done))
    newline = ("\r\n" if b"\r\n" in body else "\n") + margin.decode()
    return Literal(file, bytes(value + body[done:]), anchors, quote, escapes,
                   newline if len(quote) != 1 else "\\n" * escapes)


def python_literals(file: Path, content: bytes) -> Iterator[Literal]:
    starts = [0, 0] + [match.end() for match in re.finditer(b"\n", content)]
    lines = ["", *content.decode().split("\n")]
    for token in tokenize.generate_tokens(io.StringIO(content.decode(), newline="\n").readline):
        head = re.match(r"([rRbBuU]*)('''|\"\"\"|'|\")", token.string)
        if token.type != tokenize.STRING or not head or len(token.string) < SHORTEST:
            continue
        row, column = token.start
        start = starts[row] + len(lines[row][:column].encode()) + head.end()
        body = token.string[head.end():-len(head[2])].encode()
        yield decoded(file, body, start, head[1].lower(), head[2])
        if margin := os.path.commonprefix(re.findall(rb"\n([ \t]*)\S", body)):
            yield decoded(file, body, start, head[1].lower(), head[2], margin)


def cpp_literals(file: Path, content: bytes) -> Iterator[Literal]:
    yield Literal(file, content, [(0, 0)], newline="\r\n" if b"\r\n" in content else "\n")
    if b"\r\n" in content:
        yield decoded(file, content, 0, "r", "")
    for match in re.finditer(rb'R"(\w*)\((.*?)\)\1"', content, re.S):
        yield decoded(file, match[2], match.start(2), "r", f'){match[1].decode()}"')


@dataclass
class Place:
    """Where one source stands."""
    pieces: list[tuple[int, Literal]] = field(default_factory=list)  # By offset in the source.
    lines: dict[int, tuple[Path, int]] = field(default_factory=dict)

    def lines_behind(self) -> int:
        shifts = [theirs - own for own, (_, theirs) in self.lines.items()]
        return max(0, max(set(shifts), key=shifts.count, default=0))

    def to_json(self, start: str) -> dict[str, Any]:
        """For a copy in which the source follows start."""
        padding = len(start)
        return {"pieces": [{"file": str(each.file), "begin": at + padding,
                            "end": at + padding + len(each.value), "quote": each.quote,
                            "escapes": each.escapes, "newline": each.newline,
                            "anchors": [[at + padding + own, other] for own, other in each.anchors]}
                           for at, each in self.pieces],
                "lines": [{"own": own + start.count("\n"), "file": str(file), "line": line}
                          for own, (file, line) in sorted(self.lines.items())]}


class Hosts:
    """The files that the program ran, and the C++ sources near them."""

    def __init__(self, files: list[Path], directories: list[Path]) -> None:
        self.contents: dict[Path, bytes] = {}
        self.literals: list[Literal] = []
        near: list[Path] = []
        for folder in dict.fromkeys([each.parent for each in files] + directories):
            for pattern in NEIGHBOURS:
                near += sorted(folder.glob(pattern))[:MOST_NEIGHBOURS]
        # What load_inline generates is no file of the user's.
        near = [each.resolve() for each in near
                if each.name != "cuda.cu" or not each.with_name("build.ninja").exists()]
        warnings.simplefilter("ignore")
        for file in dict.fromkeys(files + near):
            try:
                content = self.contents[file] = file.read_bytes()
                read = python_literals if file.suffix == ".py" else cpp_literals
                self.literals += [each for each in read(file, content)
                                  if len(each.value.strip()) >= SHORTEST]
            except (OSError, ValueError, SyntaxError, tokenize.TokenError):
                continue
        self.literals.sort(key=lambda each: -len(each.value))

    def python_files(self) -> dict[Path, bytes]:
        return {file: text for file, text in self.contents.items() if file.suffix == ".py"}

    def place(self, source: bytes) -> Place:
        found = Place(lines=self.similar_lines(source))
        taken: list[range] = []
        for literal in self.literals:
            at = source.find(literal.value)
            span = range(at, at + len(literal.value))
            if at < 0 or any(span.start < each.stop and each.start < span.stop for each in taken):
                continue
            taken.append(span)
            # Of two literals with one text, it is not known which was compiled.
            twins = [each for each in self.literals if each.value == literal.value]
            if len(twins) == 1 and source.count(literal.value) == 1:
                found.pieces.append((at, literal))
            first = source.count(b"\n", 0, at) + 1
            for number, line in enumerate(re.finditer(rb"[^\n]*\n|[^\n]+", literal.value), first):
                offset = literal.offset_in_file(line.start())
                found.lines[number] = (literal.file,
                                       self.contents[literal.file].count(b"\n", 0, offset) + 1)
        found.pieces.sort(key=lambda each: each[0])
        return found

    def similar_lines(self, source: bytes) -> dict[int, tuple[Path, int]]:
        """For a source that was filled in from a template, whose lines mostly stay."""
        def plain(text: bytes) -> list[bytes]:
            return [re.sub(rb"([{}%\\])\1", rb"\1", each.strip()) for each in text.split(b"\n")]

        own = plain(source)
        telling = {each for each in own if len(each) >= SHORTEST / 2}
        shared = {file: len(telling & set(plain(text))) for file, text in self.contents.items()}
        file = max(shared, key=lambda each: shared[each], default=None)
        if not file or 2 * shared[file] < max(len(telling), 1):
            return {}
        steps = difflib.SequenceMatcher(lambda line: not line, own, plain(self.contents[file]),
                                        autojunk=False).get_opcodes()
        # The lines that follow a match are those that were filled in.
        return {line + 1: (file, line - first + theirs + 1)
                for kind, first, end, theirs, their_end in steps if first > 0 or kind == "equal"
                for line in range(first, min(end, first + their_end - theirs))}
