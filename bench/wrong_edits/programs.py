"""Makes programs of one kernel from a pair, at the sizes that subjects.json gives."""
import json
import re
import subprocess
import tempfile
from dataclasses import dataclass, field
from pathlib import Path

HERE = Path(__file__).resolve().parent
PAIRS = HERE.parent / "pairs"
SIGNATURE = re.compile(r"\bbefore\(([^{};]*)\)\s*\{")


@dataclass
class Subject:
    """Each size or scalar has three values. gpuopt sees the first, and the oracle all."""
    name: str
    values: dict[str, list[int]]  # variables of main
    literals: dict[str, list[str]] = field(default_factory=dict)  # by the parameter that they set
    positive: bool = False  # The kernel takes no negative input.

    def recorded(self) -> dict[str, str]:
        return ({name: str(each[0]) for name, each in self.values.items()}
                | {name: each[0] for name, each in self.literals.items()})

    def source(self) -> Path:
        return PAIRS / f"{self.name}.cu"


def subjects() -> list[Subject]:
    table = json.loads((HERE / "subjects.json").read_text())
    return [Subject(name, **rest) for name, rest in table.items()]


def closing(text: str, start: int) -> int:
    """The index just past the bracket that matches the one at start."""
    depth = 0
    for index in range(start, len(text)):
        depth += (text[index] in "([{") - (text[index] in ")]}")
        if depth == 0:
            return index + 1
    raise ValueError("unbalanced brackets")


def paragraphs(text: str) -> list[str]:
    """Cuts at the blank lines outside all braces."""
    found = [""]
    for piece in text.split("\n\n"):
        found[-1] += piece + "\n\n"
        if found[-1].count("{") == found[-1].count("}"):
            found.append("")
    return found


def without_unused_helpers(parts: list[str]) -> list[str]:
    def is_used(part: str) -> bool:
        helper = re.match(r"(template <.*> )?__device__ [\w ]+ (\w+)\(", part)
        return (not helper or "__global__" in part or
                any(re.search(rf"\b{helper[2]}\b", other) for other in parts if other is not part))

    kept = list(filter(is_used, parts))
    return parts if kept == parts else without_unused_helpers(kept)


def alone(text: str, kernel: str) -> str:
    """Leaves only that kernel of the pair and its launch, under the name `before`."""
    other = "after" if kernel == "before" else "before"
    device, main = re.sub(r" *// fault", "", text).split("int main(")
    parts = [part for part in paragraphs(device)
             if not ("__global__" in part and re.search(rf"\b{other}\(", part))]
    call = main.index("runPair(")
    starts = [found.start() for found in re.finditer(r"\[&\] \{", main) if found.start() > call]
    start = starts[0 if kernel == "before" else -1]
    launch = main[start:closing(main, main.index("{", start))]
    text = f"{''.join(without_unused_helpers(parts))}int main({main[:starts[0]]}{launch});\n}}\n"
    return re.sub(r"\bafter(?=[(<])", "before", text)


def patched(subject: Subject, patch: Path) -> str:
    with tempfile.TemporaryDirectory() as scratch:
        copy = Path(scratch, subject.source().name)
        copy.write_bytes(subject.source().read_bytes())
        subprocess.run(["git", "apply", str(patch)], cwd=scratch, check=True)
        return copy.read_text()


def right_versions(subject: Subject, patches: Path) -> dict[str, str]:
    """The pair's own fix, and tune's."""
    found = {"pair": alone(subject.source().read_text(), "after")}
    if (patch := patches / f"{subject.name}.patch").exists():
        found["tune"] = alone(patched(subject, patch), "before")
    return found


def sized(text: str, subject: Subject, for_oracle: bool = False) -> str:
    def spelt(each: list[str]) -> str:
        return f"pick({', '.join(each)})" if for_oracle else each[0]

    device, main = text.split("int main(")
    setup, launch = main.split("runPair(")
    for name, numbers in subject.values.items():
        setup, count = re.subn(rf"\b{name} = [^,;]+", f"{name} = {spelt(list(map(str, numbers)))}",
                               setup, count=1)
        if count == 0:
            raise ValueError(f"{subject.name} has no variable {name}")
    literals = {each[0]: spelt(each) for each in subject.literals.values()}
    launch = re.sub(r"\b\d[\w.]*(-\d+f)?", lambda found: literals.get(found[0], found[0]), launch)
    header = "#include <vector>\n" if "std::vector" in text else ""
    return f"{header}{device}int main({setup}runPair({launch}"


def oracle_source(subject: Subject, versions: list[str]) -> str:
    """Holds each version in a namespace. The first is the original."""
    include = re.compile(r"^#include .*\n", re.MULTILINE)
    texts = [sized(each, subject, for_oracle=True) for each in versions]
    headers = sorted({line for text in texts for line in include.findall(text)})
    source = "".join(headers) + '#include "oracle.h"\n'
    for index, text in enumerate(texts):
        text = SIGNATURE.sub(r"\g<0> skew(0);", include.sub("", text))
        source += f"namespace v{index} {{\n{text.replace('int main(', 'int entry(')}}}\n"
    entries = "".join(f"v{index}::entry, " for index in range(len(texts)))
    return (f"{source}const Version Versions[] = {{{entries}nullptr}};\n"
            f"const bool TakesSigns = {str(not subject.positive).lower()};\n")
