"""Writes a kernel's Python launches as C++, which is what the transforms read and rewrite."""
from __future__ import annotations

import ast
import re

from launches import Call, Kernel, Sequence, name_of, without_cast

ALL_FOR_DEVICE = "#pragma clang force_cuda_host_device "
OPERATORS = {ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.FloorDiv: "/"}


class Launcher:
    """Python's sizes become parameters, but for the constants that make up the block."""

    def __init__(self, call: Call) -> None:
        self.module = call.module
        self.parameters: dict[str, str] = {}
        self.constants: set[ast.expr] = set()
        self.following: set[ast.expr] = set()
        block = self.dimensions(call.block, True)
        shared = self.number(call.shared, True) if call.shared else "0"
        grid = self.dimensions(call.grid, False)
        arguments = [self.number(inner, False) if (inner := without_cast(each)) else "other"
                     for each in call.arguments.items]
        self.launch = f"<<<{grid}, {block}, {shared}>>>({', '.join(arguments)})"

    def dimensions(self, sizes: Sequence, pins: bool) -> str:
        return f"dim3({', '.join(self.number(each, pins) for each in sizes.items)})"

    def unknown(self, node: ast.expr) -> str:
        """Two mentions are one value only if nothing can change it in between."""
        is_steady = all(len(self.module.bindings(each)[1]) <= 1
                        for each in ast.walk(node) if isinstance(each, ast.Name))
        key = ast.dump(node, include_attributes=not is_steady)
        return self.parameters.setdefault(key, f"size{len(self.parameters)}")

    def number(self, node: ast.expr, pins: bool) -> str:
        if isinstance(node, ast.Constant) and type(node.value) is int:
            self.constants.update([node] * pins)
            return str(node.value)
        if isinstance(node, ast.BinOp) and type(node.op) in OPERATORS:
            left, right = self.number(node.left, pins), self.number(node.right, pins)
            return f"({left} {OPERATORS[type(node.op)]} {right})"
        if quotient := rounded_up(node):
            left, right = (self.number(each, pins) for each in quotient)
            return f"(({left} + {right} - 1) / {right})"
        value = self.value_of(node)
        is_size = isinstance(value, ast.Constant) and not pins and value not in self.constants
        is_derived = any(each in self.constants or self.value_of(each) in self.constants
                         for each in ast.walk(value) if isinstance(each, ast.expr))
        if value is node or value in self.following or is_size or not (pins or is_derived):
            return self.unknown(node)
        if pins:
            self.constants.add(value)
        self.following.add(value)
        text = self.number(value, pins)
        self.following.remove(value)
        return text

    def value_of(self, node: ast.expr) -> ast.expr:
        """Also follows `block[0]`."""
        if isinstance(node, ast.Subscript) and isinstance(node.slice, ast.Constant):
            whole, index = self.module.value_of(node.value), node.slice.value
            if isinstance(whole, ast.Tuple) and type(index) is int and index < len(whole.elts):
                if not any(isinstance(each, ast.Starred) for each in whole.elts):
                    return whole.elts[index]
        return self.module.value_of(node)


def rounded_up(node: ast.expr) -> tuple[ast.expr, ast.expr] | None:
    """The operands of `math.ceil(a / b)` and of `-(-a // b)`."""
    def negated(each: ast.expr) -> ast.expr | None:
        if isinstance(each, ast.UnaryOp) and isinstance(each.op, ast.USub):
            return each.operand
        return None

    if isinstance(node, ast.Call) and name_of(node.func) == "ceil" and len(node.args) == 1:
        inner: ast.expr | None = node.args[0]
        if isinstance(inner, ast.BinOp) and isinstance(inner.op, ast.Div):
            return inner.left, inner.right
    inner = negated(node)
    if isinstance(inner, ast.BinOp) and isinstance(inner.op, ast.FloorDiv):
        if dividend := negated(inner.left):
            return dividend, inner.right
    return None


def has_unmarked_function(source: str) -> bool:
    """NVRTC can be told to take a function with no __device__ as if it had one."""
    code = re.sub(r"//.*|/\*[\s\S]*?\*/|^\s*#(.*\\\n)*.*", "", source, flags=re.M)
    heads = re.findall(r"(?:\A|[;{}])([^;{}()=]*\w[\s*&]+\w+\s*)\([^;{}]*\)[\s\w]*(?={)", code)
    return any(not re.search(r"__device__|__global__|\b(constexpr|if|for|while|switch)\b", each)
               for each in heads)


def launchers(kernels: list[Kernel], names: list[str], first: str) -> str:
    """To follow the source. NVRTC skips it. Names are the instances that NVRTC is asked for."""
    lines: list[str] = []
    for kernel in kernels:
        for call in kernel.calls:
            made = Launcher(call)
            parameters = "".join(f", int {each}" for each in made.parameters.values())
            lines.append(f"void gpuopt_launch_{len(lines)}(gpuopt_any other{parameters}) {{\n"
                         f"  {kernel.name}{made.launch};\n}}\n")
    launched = {"".join(each.name.split()) for each in kernels if each.calls}
    lines += [f"auto *gpuopt_instance_{number} = &{each.lstrip('&')};\n"
              for number, each in enumerate(names)
              if "".join(each.split()) not in launched and "<" in each]
    if not lines and not first:
        return ""
    return ("\n\n\n#ifndef __CUDACC_RTC__\n" + first + "# include <algorithm>\n"
            "struct gpuopt_any { template <class T> operator T() const { return T(); } };\n"
            + "".join(lines) + "#endif\n")
