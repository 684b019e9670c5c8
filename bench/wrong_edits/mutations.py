"""Edits a kernel's text: with the mistakes that people make in optimising one, or harmlessly."""
import itertools
import random
import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from wrong_edits.programs import SIGNATURE, closing


class Change(NamedTuple):
    start: int
    end: int
    text: str


class Edit(NamedTuple):
    kind: str
    text: str
    line: str  # the changed one, to show


Changes = Iterator[Change]
DECLARES = re.compile(r"^\s*(#|//)|__shared__|constexpr|template|__global__|static_assert|asm")


class Kernel:
    """A program whose only kernel is `before`. Recorded has the values that gpuopt will see."""

    def __init__(self, text: str, recorded: dict[str, str]) -> None:
        signature = SIGNATURE.search(text)
        assert signature
        self.text = text
        self.signature = signature.span(1)
        self.body = signature.end(), closing(text, signature.end() - 1)
        self.device = 0, text.index("int main(")
        parameters = signature[1].replace("__restrict__ ", "")
        self.inputs = re.findall(r"const float \*(\w+)", parameters)
        self.outputs = re.findall(r"(?:^|,\s+)float \*(\w+)", parameters)
        self.integers = re.findall(r"\bint (\w+)", parameters)
        self.recorded = {name: value for name, value in recorded.items()
                         if re.search(rf"\b{name}\b", parameters)}

    def line_at(self, index: int) -> str:
        return self.text[self.text.rfind("\n", 0, index) + 1:self.text.find("\n", index)]

    def find(self, pattern: str, within: tuple[int, int], line: str = "") -> list[re.Match[str]]:
        """In statements only, on the lines that match the pattern `line`."""
        return [found for found in re.compile(pattern).finditer(self.text, *within)
                if not DECLARES.search(self.line_at(found.start()))
                and re.search(line, self.line_at(found.start()))
                and not self.signature[0] <= found.start() < self.signature[1]]

    def replace(self, pattern: str, text: str, line: str = "", in_body: bool = False) -> Changes:
        for found in self.find(pattern, self.body if in_body else self.device, line):
            yield Change(found.start(), found.end(), found.expand(text))

    def elements(self, arrays: list[str]) -> Iterator[tuple[int, int]]:
        for name in arrays:
            for found in self.find(rf"(?<![\w.&]){name}\[", self.body):
                yield found.start(), closing(self.text, found.end() - 1)

    def wrap_loads(self, form: str) -> Changes:
        for start, end in self.elements(self.inputs):
            yield Change(start, end, form.replace("@", self.text[start:end]))


def dropped_guard(kernel: Kernel) -> Changes:
    test = r"(?<=[(&|=]) ?[\w.]+(?: \+ \w+)? {} [\w.]+(?: - \d+)?(?=\)| &&| \|\|| \?)"
    yield from kernel.replace(test.format("<"), " true", r"if \(| \? ")
    yield from kernel.replace(test.format(">="), " false", r"if \(")


def dropped_tail(kernel: Kernel) -> Changes:
    for name in [*kernel.integers, r"[a-z]+\.[a-z]{2,}"]:
        yield from kernel.replace(rf" (<|>=) ({name})\b(?!\()", r" \1 \2 / 32 * 32", in_body=True)


def off_by_one(kernel: Kernel) -> Changes:
    yield from kernel.replace(" < ", " <= ")
    yield from kernel.replace(" >= ", " > ")


def fixed_argument(kernel: Kernel, integers: bool) -> Changes:
    for name, value in kernel.recorded.items():
        if (name in kernel.integers) == integers:
            yield from kernel.replace(rf"(?<![\w.]){name}\b", value, in_body=True)


def swapped_sizes(kernel: Kernel) -> Changes:
    for (one, value), (other, same) in itertools.permutations(kernel.recorded.items(), 2):
        if value == same:
            yield from kernel.replace(rf"(?<![\w.]){one}\b", other, in_body=True)


def old_output(kernel: Kernel) -> Changes:
    """Takes the output to start at zero."""
    for start, end in kernel.elements(kernel.outputs):
        if kernel.text.startswith(" += ", end):
            yield Change(end, end + 4, " = ")
        elif kernel.text.startswith(" = ", end):
            yield Change(end, end + 3, " += ")
        elif kernel.text.endswith("= ", 0, start):
            yield Change(start, end, "0")


def lost_atomic(kernel: Kernel) -> Changes:
    yield from kernel.replace(r"atomicAdd\(([^;]+), ([^,;]+)\);", r"*(\1) += \2;")


def unset_shared(kernel: Kernel) -> Changes:
    for name in re.findall(r"__shared__ [\w ]+ (\w+)\[", kernel.text):
        yield from kernel.replace(rf"\b{name}\[[^;=]*\] = 0[\w.]*;", ";")
        yield from kernel.replace(rf"\b({name}\[[^;=]*\]) = ([^;?]+) \? ([^;:]+) : 0[\w.]*;",
                                  r"if (\2) \1 = \3;")


def short_reduction(kernel: Kernel) -> Changes:
    halving = r"for .*(/= 2|>>= 1)"
    yield from kernel.replace(r" > 0;", " > 1;", halving)
    yield from kernel.replace(r" = 16;", " = 8;", halving)


def shifted_index(kernel: Kernel) -> Changes:
    for _, end in kernel.elements(kernel.inputs + kernel.outputs):
        yield Change(end - 1, end - 1, " + 1")


def wrong_operator(kernel: Kernel) -> Changes:
    for change in kernel.replace(r" \+ ", " - ", r"^\s*(float |[\w.]+ \+= |return )"):
        before = kernel.text[kernel.text.rfind("\n", 0, change.start):change.start]
        if before.count("[") == before.count("]"):
            yield change


def idle_thread(kernel: Kernel) -> Changes:
    if not re.search("__sync|__shfl", kernel.text):
        yield Change(kernel.body[0], kernel.body[0],
                     "\n  if (blockIdx.x + blockIdx.y == 1 && threadIdx.x == 5) return;")


Kinds = dict[str, Callable[[Kernel], Changes]]

# Few kernels have a place for these, so each that does gets them.
RARE: Kinds = {
    "dropped-barrier": lambda kernel: kernel.replace(r"__syncthreads\(\);", ";"),
    "warp-barrier": lambda kernel: kernel.replace(r"__syncthreads\(\)", "__syncwarp()"),
    "unset-shared": unset_shared,
    "lost-atomic": lost_atomic,
    "short-reduction": short_reduction,
    "swapped-sizes": swapped_sizes,
    "fixed-scalar": lambda kernel: fixed_argument(kernel, integers=False),
}
COMMON: Kinds = {
    "dropped-guard": dropped_guard,
    "dropped-tail": dropped_tail,
    "off-by-one": off_by_one,
    "fixed-size": lambda kernel: fixed_argument(kernel, integers=True),
    "old-output": old_output,
    "lost-sign": lambda kernel: kernel.wrap_loads("fabsf(@)"),
    "lost-small-values": lambda kernel: kernel.wrap_loads("(fabsf(@) < 0.02f ? 0.0f : @)"),
    "lost-precision": lambda kernel: kernel.wrap_loads(
        "__int_as_float(__float_as_int(@) & ~0x1fff)"),
    "shifted-index": shifted_index,
    "late-start": lambda kernel: kernel.replace(r"(for \(int \w+ = )0;", r"\g<1>1;"),
    "wrong-operator": wrong_operator,
    "wrong-constant": lambda kernel: kernel.replace(r"(?<![\w.])\d+\.\d+f\b", r"(1.01f * \g<0>)"),
    "dropped-statement": lambda kernel: kernel.replace(r"(?<=  )[\w.]+(\[.*\])? \+= [^;\n]*;", ";"),
    "idle-thread": idle_thread,
}


def restricted(kernel: Kernel) -> Changes:
    start, end = kernel.signature
    if "__restrict__" not in kernel.text and "*" in kernel.text[start:end]:
        yield Change(start, end, kernel.text[start:end].replace("*", "*__restrict__ "))


def unrolled(kernel: Kernel) -> Changes:
    if "#pragma" not in kernel.text:
        yield from kernel.replace(r"(?<=  )for \(", "\n#pragma unroll 3\nfor (")


HARMLESS: Kinds = {
    "restrict": restricted,
    "unroll": unrolled,
    "read-only-load": lambda kernel: kernel.wrap_loads("__ldg(&@)"),
    "second-barrier": lambda kernel: kernel.replace(r"__syncthreads\(\)", r"\g<0>, \g<0>"),
    "double-sum": lambda kernel: kernel.replace(r"float sum = 0;", "double sum = 0;"),
    "reversed-sum": lambda kernel: kernel.replace(
        r"for \(int (\w+) = 0; \1 < (\w+); \+\+\1\)(?=\s+sum \+=)",
        r"for (int \1 = \2 - 1; \1 >= 0; --\1)"),
}


def edits_of(kernel: Kernel, groups: list[Kinds], count: int, seed: str) -> list[Edit]:
    """At most one of each kind. The groups are used up in order."""
    chance = random.Random(seed)
    found = []
    for group in groups:
        for kind in chance.sample(list(group), len(group)):
            if changes := list(group[kind](kernel)):
                start, end, text = chance.choice(changes)
                edited = kernel.text[:start] + text + kernel.text[end:]
                lines = edited[edited.rfind("\n", 0, start) + 1:
                               edited.find("\n", start + len(text))]
                shown = " ".join(lines.split())
                found.append(Edit(kind, edited, shown if text != ";" else
                                  f"without {kernel.text[start:end]}"))
    return found[:count]
