"""Finds every launch of a CuPy kernel in the user's Python, or why some may be unseen."""
from __future__ import annotations

import ast
import contextlib
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Iterator

FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda)
INTEGER_TYPES = {"int32", "uint32", "int64", "uint64", "intc", "uintc", "intp", "uintp"}
# Calls that may be made twice, or not at all.
PURE = {"int", "len", "min", "max", "ceil", "cdiv"} | INTEGER_TYPES
# Attributes of a RawKernel through which it can be launched.
LAUNCHING = {"kernel", "_kernel", "__call__"}


class Unfollowed(Exception):
    pass


def name_of(node: ast.AST | None) -> str:
    """`b` of both `b` and `a.b`."""
    return (node.id if isinstance(node, ast.Name)
            else node.attr if isinstance(node, ast.Attribute) else "")


def argument(call: ast.Call, position: int, name: str) -> ast.expr | None:
    if any(isinstance(each, ast.Starred) for each in call.args[:position + 1]):
        return None
    if position < len(call.args):
        return call.args[position]
    return {each.arg: each.value for each in call.keywords}.get(name)


def without_cast(node: ast.expr) -> ast.expr | None:
    """`n` of `cp.int32(n)`."""
    if isinstance(node, ast.Call) and name_of(node.func) in INTEGER_TYPES and len(node.args) == 1:
        return node.args[0]
    return None


class Module:
    def __init__(self, file: Path, content: bytes) -> None:
        self.file, self.content = file, content
        self.tree = ast.parse(content)
        self.parents = {child: node for node in ast.walk(self.tree)
                        for child in ast.iter_child_nodes(node)}
        self.starts = [0, 3 * content.startswith(b"\xef\xbb\xbf")]
        self.starts += [match.end() for match in re.finditer(b"\n", content)]

    def where(self, node: ast.expr) -> str:
        return f"{self.file.name}:{node.lineno}"

    def span(self, node: ast.expr) -> tuple[int, int]:
        return (self.starts[node.lineno] + node.col_offset,
                self.starts[node.end_lineno or 0] + (node.end_col_offset or 0))

    def text(self, node: ast.expr) -> str:
        return self.content[slice(*self.span(node))].decode()

    def function_of(self, node: ast.AST) -> ast.AST:
        while node is not self.tree and not isinstance(node := self.parents[node], FUNCTIONS):
            pass
        return node

    def bindings(self, name: ast.Name) -> tuple[ast.AST, list[ast.AST]]:
        """The scope of a variable, and all that give it a value."""
        is_shared = any(isinstance(each, (ast.Global, ast.Nonlocal)) and name.id in each.names
                        for each in self.parents)
        binders: list[ast.AST] = [
            each for each in self.parents
            if (isinstance(each, ast.Name) and each.id == name.id
                and not isinstance(each.ctx, ast.Load))
            or (isinstance(each, ast.arg) and each.arg == name.id)
            or (isinstance(each, ast.alias) and (each.asname or each.name) == name.id)]
        if is_shared:
            return self.tree, binders
        scope = self.function_of(name)
        while not (own := [each for each in binders if self.function_of(each) is scope]):
            if scope is self.tree:
                break
            scope = self.function_of(scope)
        return scope, own

    def value_of(self, node: ast.expr) -> ast.expr:
        """What a variable is given, if that happens in one place. Otherwise the node itself."""
        binders = self.bindings(node)[1] if isinstance(node, ast.Name) else []
        statement = self.parents[binders[0]] if len(binders) == 1 else None
        if isinstance(statement, (ast.Assign, ast.AnnAssign)) and statement.value:
            return statement.value
        return node


@dataclass
class Sequence:
    """A tuple that is written in a call, or held by a variable."""
    node: ast.expr
    items: list[ast.expr]


@dataclass
class Call:
    module: Module
    node: ast.Call
    grid: Sequence
    block: Sequence
    arguments: Sequence
    shared: ast.expr | None

    def part(self, node: ast.expr) -> dict[str, Any]:
        begin, end = self.module.span(node)
        inner = without_cast(node)
        return {"begin": begin, "end": end, "text": self.module.text(inner or node),
                "cast": self.module.text(node.func) if inner and isinstance(node, ast.Call) else "",
                "is_simple": isinstance(inner or node, (ast.Name, ast.Attribute, ast.Constant,
                                                        ast.Subscript, ast.Call))}

    def sequence(self, values: Sequence) -> dict[str, Any]:
        is_written = isinstance(values.node, ast.Tuple)
        items = [self.part(each) if is_written
                 else {"text": f"{self.module.text(values.node)}[{index}]", "is_simple": True}
                 for index, each in enumerate(values.items)]
        return {"whole": self.part(values.node), "items": items, "is_written": is_written}

    def to_json(self) -> dict[str, Any]:
        last = max([*self.node.args, *(each.value for each in self.node.keywords)],
                   key=self.module.span)
        return {"file": str(self.module.file), "grid": self.sequence(self.grid),
                "block": self.sequence(self.block), "arguments": self.sequence(self.arguments),
                "last_end": self.module.span(last)[1],
                **({"shared": self.part(self.shared)} if self.shared else {})}


@dataclass
class Kernel:
    name: str  # As Python asks for it, with any template arguments.
    calls: list[Call] = field(default_factory=list)
    obstacle: str = ""

    def to_json(self) -> dict[str, Any]:
        return {"name": self.name, "obstacle": self.obstacle,
                "calls": [each.to_json() for each in self.calls]}


def read_call(module: Module, call: ast.Call) -> Call:
    def sequence(position: int, name: str) -> Sequence:
        node = argument(call, position, name)
        value = node and module.value_of(node)
        if (not node or not isinstance(value, ast.Tuple)
                or any(isinstance(each, ast.Starred) for each in value.elts)):
            raise Unfollowed(f"at {module.where(call)} its {name} is not a tuple that is written "
                             "in the call, or given to a variable once")
        return Sequence(node, value.elts)

    read = Call(module, call, sequence(0, "grid"), sequence(1, "block"), sequence(2, "args"),
                argument(call, 3, "shared_mem"))
    sizes = [read.grid.node, read.block.node, *filter(None, [read.shared])]
    sizes += [each for each in read.arguments.items if without_cast(each)]
    if any(each.arg is None for each in call.keywords):
        raise Unfollowed(f"at {module.where(call)} it is launched with **")
    for each in (inner for size in sizes for inner in ast.walk(size)):
        if isinstance(each, ast.NamedExpr) or (isinstance(each, ast.Call)
                                               and name_of(each.func) not in PURE):
            raise Unfollowed(f"at {module.where(each)} its launch calls a function, which an "
                             "edit might call twice")
    return read


class Program:
    def __init__(self, files: dict[Path, bytes], sources: list[str]) -> None:
        self.sources = sources
        self.modules = []
        for file, content in files.items():
            try:
                self.modules.append(Module(file, content))
            except (SyntaxError, ValueError):
                continue

    def makers(self) -> Iterator[tuple[Module, ast.Call, str | None]]:
        """The calls that give a kernel, with its name if that is written out."""
        for module in self.modules:
            for node in module.parents:
                maker = name_of(node.func) if isinstance(node, ast.Call) else ""
                if isinstance(node, ast.Call) and maker in ("RawKernel", "get_function"):
                    given = argument(node, int(maker == "RawKernel"), "name")
                    name = getattr(given and module.value_of(given), "value", None)
                    yield module, node, name if isinstance(name, str) else None

    def possible_users(self, module: Module) -> Iterator[Module]:
        """Also the scripts beside it that import it, which may run another time."""
        yield from self.modules
        imports = re.compile(rf"^\s*(from|import)\b.*\b{re.escape(module.file.stem)}\b", re.M)
        for file in sorted(module.file.parent.glob("*.py")):
            with contextlib.suppress(OSError, SyntaxError, ValueError):
                if file != module.file and imports.search(file.read_text()):
                    yield Module(file, file.read_bytes())

    def uses(self, module: Module, made: ast.Call) -> list[ast.expr]:
        """The expressions whose value is the kernel that a call makes."""
        statement = module.parents[made]
        targets = (statement.targets if isinstance(statement, ast.Assign)
                   else [statement.target] if isinstance(statement, ast.AnnAssign) else [])
        if len(targets) != 1 or not (name := name_of(targets[0])):
            return [made]
        target = targets[0]
        namesakes = [each for each in module.parents
                     if isinstance(each, (ast.Name, ast.Attribute)) and name_of(each) == name]
        scope = module.bindings(target)[0] if isinstance(target, ast.Name) else module.tree
        if scope is not module.tree:
            namesakes = [each for each in namesakes
                         if isinstance(each, ast.Name) and module.bindings(each)[0] is scope]
        if any(each is not target and not isinstance(each.ctx, ast.Load) for each in namesakes):
            raise Unfollowed(f"{name} is given other values than at {module.where(made)}")
        for other in self.possible_users(module) if scope is module.tree else []:
            if other is not module and any(
                    (isinstance(each, ast.Attribute) and each.attr == name)
                    or (isinstance(each, ast.alias) and each.name in (name, "*"))
                    for each in other.parents):
                raise Unfollowed(f"{other.file.name} may launch it too")
        return [each for each in namesakes if each is not target]

    def calls(self, module: Module, made: ast.Call) -> Iterator[Call]:
        for use in self.uses(module, made):
            user = module.parents[use]
            if isinstance(user, ast.Call) and user.func is use:
                yield read_call(module, user)
            elif not isinstance(user, ast.Attribute) or user.attr in LAUNCHING:
                raise Unfollowed(f"{module.where(use)} passes it on")

    def kernels_in(self, source: str) -> list[Kernel]:
        """Those that Python asks for by name. A template's instances stand or fall together."""
        kernels: dict[str, Kernel] = {}
        obstacles: dict[str, str] = {}
        for module, made, name in self.makers():
            if name is None:
                obstacles[""] = f"{module.where(made)} makes a kernel whose name is not written out"
                continue
            stem = name.split("<")[0].split("::")[-1].strip()
            defines = re.compile(rf"__global__[^;{{]*\b{re.escape(stem)}\s*\(").search
            if not defines(source):
                continue
            kernel = kernels.setdefault(name, Kernel(name))
            try:
                if sum(bool(defines(each)) for each in self.sources) > 1:
                    raise Unfollowed("several sources have a kernel of that name")
                kernel.calls += self.calls(module, made)
            except Unfollowed as cause:
                obstacles[name.split("<")[0]] = str(cause)
        for name, kernel in kernels.items():
            kernel.obstacle = obstacles.get(name.split("<")[0], obstacles.get("", ""))
            if kernel.obstacle:
                kernel.calls = []
        return list(kernels.values())
