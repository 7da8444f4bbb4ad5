"""A hash of the code behind a run, so that an edit reruns what it touches and nothing else."""

import ast
import hashlib
import importlib.util
import inspect
import pickle
import sys
from collections.abc import Iterator
from functools import cache, partial
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import cloudpickle

from benchmark.parameters import Parameters
from benchmark.plugins.folder import PluginFolder

PROJECT = "benchmark"


def fingerprint(*roots: object) -> str:
    """Covers classes or modules, and what they import from their own package or this project.

    Comments, docstrings and layout do not count. Nor do third-party libraries: a record lists their
    versions instead.
    """
    seen: dict[int, object] = {}
    parts = sorted({part for root in roots for part in _parts(root, seen)})
    return hashlib.sha256("\n".join(parts).encode()).hexdigest()


def file_fingerprint(module: str) -> str:
    """Of one of this project's modules, without what it imports."""
    spec = _spec(module, PROJECT)
    return _read(spec.loader.get_data(spec.origin))[0]


def is_installed(module: str) -> bool:
    """Whether a module comes with Python or was installed, and so is not the user's own file."""
    path = Path(getattr(sys.modules.get(module), "__file__", None) or "")
    standard = module.partition(".")[0] in sys.stdlib_module_names
    return standard or not {"site-packages", "dist-packages"}.isdisjoint(path.parts)


def is_users_module(module: str) -> bool:
    """A file of the user's that Python imported by itself. Its classes are sent as they stand."""
    in_folder = isinstance(getattr(sys.modules.get(module), "__loader__", None), PluginFolder)
    return not (
        module.partition(".")[0] in (PROJECT, "__main__") or in_folder or is_installed(module)
    )


@cache
def as_imported(module: str) -> str:
    """A module's fingerprint when first asked for, which later edits on disk do not change."""
    return fingerprint(importlib.import_module(module))


def _parts(value: object, seen: dict[int, object]) -> Iterator[str]:
    if id(value) in seen:
        return
    seen[id(value)] = value
    if isinstance(value, ModuleType):
        if _is_tracked(value.__name__):
            yield from _module_digests(value.__name__)
    elif not isinstance(value, type | FunctionType):
        yield _describe(value, seen)
    elif not _is_importable(value):
        yield from _live_parts(value, seen)
    else:
        yield value.__qualname__
        if _is_tracked(value.__module__) or _is_plugin(value):
            yield from _module_digests(value.__module__)
        if is_users_module(value.__module__):
            # Its file may have been edited since it was imported.
            yield from _live_parts(value, seen)


def _live_parts(value: type | FunctionType, seen: dict[int, object]) -> Iterator[str]:
    """For a class or function with no file to read, as in a notebook: its code and its inputs."""
    if isinstance(value, type):
        named = {
            name: inspect.unwrap(getattr(member, "fget", member))
            for name, member in vars(value).items()
            if isinstance(member, FunctionType) or not name.startswith(("__", "_abc", "model_"))
        }
        named["bases"] = value.__bases__
    else:
        codes = list(_nested(value.__code__))
        used = {name for code in codes for name in code.co_names} & value.__globals__.keys()
        named = {name: value.__globals__[name] for name in sorted(used)}
        named["code"] = [
            (code.co_code, code.co_names, [c for c in code.co_consts if not inspect.iscode(c)])
            for code in codes
        ]
        named["defaults"] = value.__defaults__, value.__kwdefaults__
        named["closure"] = [cell.cell_contents for cell in value.__closure__ or ()]
    for name, member in named.items():
        yield f"{value.__name__}.{name}={_describe(member, seen)}"


def _describe(value: object, seen: dict[int, object]) -> str:
    if isinstance(value, ModuleType | type | FunctionType):
        return repr((value.__name__, sorted(_parts(value, seen))))
    if isinstance(value, partial):
        return _describe((value.func, value.args, value.keywords), seen)
    if isinstance(value, dict):
        return _describe(list(value.items()), seen)
    if isinstance(value, set | frozenset):
        return repr(sorted(_describe(item, seen) for item in value))
    if isinstance(value, list | tuple):
        return repr([_describe(item, seen) for item in value])
    if value is None or isinstance(value, str | bytes | int | float):
        return repr(value)
    try:
        return hashlib.sha256(cloudpickle.dumps(value, pickle.HIGHEST_PROTOCOL)).hexdigest()
    except (TypeError, pickle.PicklingError):
        return type(value).__name__  # Such a value cannot reach a worker, and the run will say so.


def _nested(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in filter(inspect.iscode, code.co_consts):
        yield from _nested(constant)


def _is_importable(value: type | FunctionType) -> bool:
    module = sys.modules.get(value.__module__)
    found = getattr(module, value.__qualname__, None) is value and value.__module__ != "__main__"
    return found or (is_installed(value.__module__) and not _is_tracked(value.__module__))


def _is_plugin(value: object) -> bool:
    bases = inspect.getmro(value) if isinstance(value, type) else ()
    return Parameters in bases or any(base.__module__.startswith(PROJECT) for base in bases)


def _is_tracked(module: str) -> bool:
    return module.partition(".")[0] == PROJECT or not is_installed(module)


def _module_digests(root: str) -> Iterator[str]:
    package = root.partition(".")[0]
    pending, done = [root], set()
    while pending:
        name = pending.pop()
        if name in done or not (spec := _spec(name, package)):
            continue
        done.add(name)
        digest, imports = _read(spec.loader.get_data(spec.origin))
        yield digest
        pending += [importlib.util.resolve_name(imported, spec.parent) for imported in imports]


def _spec(name: str, package: str) -> Any:
    """Of a module with source in the given package, in this project, or of the user's own."""
    top = name.partition(".")[0]
    if top not in (package, PROJECT) and (top not in sys.modules or is_installed(top)):
        return None
    spec = getattr(sys.modules.get(name), "__spec__", None)
    if spec is None and hasattr(sys.modules.get(name.rpartition(".")[0]), "__path__"):
        spec = importlib.util.find_spec(name)
    return spec if spec and str(spec.origin).endswith(".py") else None


@cache
def _read(source: bytes) -> tuple[str, list[str]]:
    """A digest of what a file does, and the names that it imports."""
    tree = ast.parse(source)
    imports = []
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            imports += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            base = "." * node.level + (node.module or "")
            dot = "." if node.module else ""
            imports += [base, *(f"{base}{dot}{alias.name}" for alias in node.names)]
        elif isinstance(node, ast.Module | ast.ClassDef | ast.FunctionDef):
            node.body = [line for line in node.body if not _is_docstring(line)]
    return hashlib.sha256(ast.unparse(tree).encode()).hexdigest(), imports


def _is_docstring(line: ast.stmt) -> bool:
    return isinstance(line, ast.Expr) and isinstance(line.value, ast.Constant)
