"""Notes how a Python program builds its GPU kernels. `gpuopt run` puts it on PYTHONPATH.

It imports none of the libraries that it watches, and no failure of its own reaches the program.
Each process appends lines of JSON to a file of its own in the folder $GPUOPT_BUILD_LOG.
"""
from __future__ import annotations

import atexit
import contextlib
import functools
import importlib.machinery
import importlib.util
import os
import sys
import threading
from types import ModuleType
from typing import Any, Callable, Iterator, Sequence

FOLDER = os.environ.get("GPUOPT_BUILD_LOG", "")
HERE = os.path.dirname(os.path.abspath(__file__))


def is_users(file: str) -> bool:
    """False for the standard library and for installed packages, which no patch should change."""
    parts = file.split(os.sep)
    return (os.path.isfile(file) and "site-packages" not in parts and "dist-packages" not in parts
            and not file.startswith((os.path.dirname(os.__file__) + os.sep, HERE)))


def users_files() -> list[str]:
    files = set(sys.argv[:1])
    # A module's own attribute lookup may import more.
    files.update(vars(each).get("__file__") or "" for each in list(sys.modules.values())
                 if type(each) is ModuleType)
    for frame in sys._current_frames().values():
        while frame.f_back:
            frame = frame.f_back
            files.add(frame.f_code.co_filename)
    return sorted(os.path.abspath(each) for each in files
                  if each.endswith(".py") and is_users(each))


def loaded_libraries() -> list[str]:
    with open("/proc/self/maps", errors="surrogateescape") as maps:
        names = {line.split(maxsplit=5)[-1].rstrip("\n") for line in maps}
    return sorted(name for name in names if ".so" in os.path.basename(name))


def log(kind: str, **fields: Any) -> None:
    import json
    os.makedirs(FOLDER, exist_ok=True)
    stem = os.path.join(FOLDER, f"{os.uname().nodename}-{os.getpid()}")
    if not os.path.exists(stem + ".jsonl"):
        with open(stem + ".interpreter", "w", errors="surrogateescape") as out:
            out.write(sys.executable)
    with open(stem + ".jsonl", "a") as out:
        out.write(json.dumps(dict(fields, kind=kind, directory=os.getcwd(), files=users_files(),
                                  path=os.environ.get("PATH"))) + "\n")


def log_libraries() -> None:
    libraries = loaded_libraries()
    if any(os.path.basename(each).startswith(("libcuda.", "libnvrtc.")) for each in libraries):
        log("libraries", libraries=libraries)


def log_nvrtc(**fields: Any) -> None:
    log("nvrtc", **fields, libraries=[each for each in loaded_libraries()
                                      if os.path.basename(each).startswith("libnvrtc.")])


def after(owner: Any, name: str, listener: Callable[..., None]) -> None:
    """Has each call of a function that returns tell the listener its result and arguments."""
    original = getattr(owner, name)

    @functools.wraps(original)
    def watched(*arguments: Any, **keywords: Any) -> Any:
        result = original(*arguments, **keywords)
        with contextlib.suppress(Exception):
            listener(result, *arguments, **keywords)
        return result

    setattr(owner, name, watched)


def watch_cupy(_: ModuleType) -> None:
    """RawKernel and RawModule come this way, whether or not their code is in CuPy's cache."""
    last = threading.local()

    def remember(_: Any, source: str, options: Sequence[str] = (), **keywords: Any) -> None:
        last.build = (source, list(options), keywords)

    # The last build may be one of CuPy's own kernels, if this module was loaded before.
    def note(_: Any, *arguments: Any, **keywords: Any) -> None:
        source, options, given = vars(last).pop("build")
        if arguments[0] is None or arguments[0][-200:] not in source or given.get("jitify"):
            return
        options.append("-ftz=true")
        if given.get("backend") == "nvcc":
            log("nvcc", source=source, options=options, library="cupy",
                program=sys.modules["cupy.cuda"].get_nvcc_path())
        else:
            log_nvrtc(source=source, library="cupy", names=given.get("name_expressions") or [],
                      options=options + ["--device-as-default-execution-space"])

    after(sys.modules["cupy.cuda.compiler"], "_compile_module_with_cache", remember)
    after(sys.modules["cupy._core.raw"], "_get_raw_module", note)


def watch_nvrtc(nvrtc: ModuleType) -> None:
    programs: dict[int, dict[str, Any]] = {}

    def texts(values: Sequence[bytes] | None) -> list[str]:
        return [os.fsdecode(each) for each in values or []]

    def created(result: Any, source: bytes, name: bytes, count: int,
                headers: Sequence[bytes] | None, header_names: Sequence[bytes] | None) -> None:
        programs[int(result[1])] = {"source": os.fsdecode(source), "names": [],
                                    "headers": dict(zip(texts(header_names), texts(headers)))}

    def named(_: Any, program: Any, expression: bytes) -> None:
        programs[int(program)]["names"].append(os.fsdecode(expression))

    def compiled(result: Any, program: Any, count: int, options: Sequence[bytes] | None) -> None:
        if int(result[0]) == 0 and "__global__" in programs[int(program)]["source"]:
            log_nvrtc(options=texts(options), **programs.pop(int(program)))

    after(nvrtc, "nvrtcCreateProgram", created)
    after(nvrtc, "nvrtcAddNameExpression", named)
    after(nvrtc, "nvrtcCompileProgram", compiled)


def watch_extensions(extensions: ModuleType) -> None:
    """A worker process may end without running its exit handlers."""
    def note(*_: Any, **__: Any) -> None:
        log("libraries", libraries=loaded_libraries())

    after(extensions, "_import_module_from_library", note)


def watch_numba(dispatcher: ModuleType) -> None:
    """Numba leaves line info out unless it is asked. Triton always writes it."""
    def add_lines(_: Any, kernel: Any, *arguments: Any, **keywords: Any) -> None:
        if not kernel.targetoptions.get("debug"):
            kernel.targetoptions["lineinfo"] = True

    after(dispatcher.CUDADispatcher, "__init__", add_lines)


class Watcher:
    """Calls a function with each of some modules, once that has been imported."""

    def __init__(self, wanted: dict[str, Callable[[ModuleType], None]]) -> None:
        self.wanted = wanted
        self.finding: set[str] = set()

    def find_spec(self, name: str, path: Sequence[str] | None,
                  target: ModuleType | None = None) -> importlib.machinery.ModuleSpec | None:
        if name not in self.wanted or name in self.finding:
            return None
        self.finding.add(name)
        try:
            spec = importlib.util.find_spec(name)
        finally:
            self.finding.discard(name)

        def imported(_: None, module: ModuleType) -> None:
            if module.__name__ == name:
                self.wanted.pop(name)(module)

        with contextlib.suppress(Exception):
            after(spec and spec.loader, "exec_module", imported)
        return spec


@contextlib.contextmanager
def stepping_aside() -> Iterator[None]:
    """Lets the installation's own sitecustomize be imported, if it has one."""
    own = sys.modules.pop(__name__)
    sys.path[:] = [each for each in sys.path if os.path.abspath(each) != HERE]
    try:
        yield
    finally:
        sys.modules.setdefault(__name__, own)


def log_at_exit() -> None:
    with contextlib.suppress(Exception):
        log_libraries()


if FOLDER:
    sys.meta_path.insert(0, Watcher({"cupy": watch_cupy,
                                     "cuda.bindings.nvrtc": watch_nvrtc,
                                     "torch.utils.cpp_extension": watch_extensions,
                                     "numba.cuda.dispatcher": watch_numba}))
    atexit.register(log_at_exit)
with stepping_aside():
    if importlib.util.find_spec(__name__):
        importlib.import_module(__name__)
