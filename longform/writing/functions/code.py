"""Digests of a pipeline's code and wording, which show whether it has changed.

Only what the function reaches is read, so comments, layout and the rest of its file may change freely.
Installed packages are not read.
"""

import ast
import contextlib
import functools
import inspect
import json
import string
import sys
import sysconfig
from collections.abc import Iterator, Mapping
from pathlib import Path
from types import CodeType
from typing import Any

from longform.hashing import digest
from longform.writing.functions.usage import FUNCTIONS, last_name

_READING = {"read", "read_text", "read_bytes", "load", "loads", "safe_load"}
_CHANGING = {"append", "extend", "insert", "add", "update", "setdefault", "pop", "remove", "clear"}
_SCALARS = (str, int, float)
_DEEPEST = 4
_NOT_THE_USERS = (Path(__file__).parents[2], Path(sysconfig.get_path("stdlib")))

Namespace = Mapping[str, Any]


def innermost(function: Any) -> Any:
    """The plain function inside a partial, a decorator, a method or an object that can be called."""
    while isinstance(function, functools.partial):
        function = function.func
    function = inspect.unwrap(function)
    if callable(function) and not inspect.isroutine(function) and not inspect.isclass(function):
        function = type(function).__call__
    return getattr(function, "__func__", function)


class Code:
    def __init__(self, function: Any) -> None:
        self.digests: dict[str, str] = {}
        """By the name of each function, class and constant."""
        self.trees: list[ast.AST] = []
        self.is_all_read = True
        self._seen: set[object] = set()
        self._values: list[tuple[str, object, bool]] = []
        """What the code holds: a label, the value, and whether it is a setting that no source spells out."""
        root = innermost(function)
        self._home = getattr(root, "__globals__", {})
        self._define(root)
        while isinstance(function, functools.partial):
            for name, value in [*enumerate(function.args), *function.keywords.items()]:
                self._given(f"argument {name}", value)
            function = function.func
        if not inspect.isfunction(function):
            self._given("self", getattr(function, "__self__", function))
        # A value may hold more code, with more values and more state.
        leaves = [leaf for value in self._values for leaf in self._leaves(*value, depth=0)]
        state = self._state()
        for label, value in leaves:
            if not state.intersection(label.partition("[")[0].split(".")):
                self._add(label, value)

    @staticmethod
    def is_users(file: str | None) -> bool:
        """Whether code from this file is the user's own. A notebook's has no file."""
        path = Path(file or "")
        installed = {"site-packages", "dist-packages"} & set(path.parts) or path.name.startswith("<frozen")
        return not installed and not any(map(path.is_relative_to, _NOT_THE_USERS))

    def _nodes(self) -> Iterator[ast.AST]:
        return (node for tree in self.trees for node in ast.walk(tree))

    def _define(self, definition: Any) -> None:
        """Take in a function or a class, and whatever it names."""
        if definition in self._seen:
            return
        self._seen.add(definition)
        namespace = _namespace_of(definition)
        name = self._label(namespace, definition.__name__)
        try:
            source = inspect.getsource(definition)
            tree = ast.parse(f"if 1:\n{source}" if source[0].isspace() else source)
        except (OSError, TypeError, SyntaxError):  # Typed at a prompt, or made by a program.
            self.is_all_read = False
            if code := getattr(definition, "__code__", None):
                self._add(name, list(_bytecode(code)))
                self._follow(set(_names_in(code)), set(_names_in(code)), namespace)
        else:
            self._read(name, tree, namespace)
        if inspect.isfunction(definition):
            for name, cell in zip(definition.__code__.co_freevars, definition.__closure__ or (), strict=True):
                with contextlib.suppress(ValueError):  # The cell is empty.
                    self._given(name, cell.cell_contents)
        else:
            members = ((key, value) for key, value in vars(definition).items() if not key.startswith("_"))
            self._values += [(f"{name}.{key}", value, False) for key, value in members if not callable(value)]

    def _given(self, name: str, value: object) -> None:
        self._values.append((name, value, True))

    def _leaves(self, label: str, value: Any, is_setting: bool, depth: int) -> Iterator[tuple[str, object]]:
        """The wording in a value and, in a setting, its numbers and names. Never a key or an address."""
        if isinstance(value, str):
            if len(value.split(maxsplit=2)) > 2 or (is_setting and len(value) < 30 and "/" not in value):
                yield label, value
        elif isinstance(value, _SCALARS):
            if is_setting and "[" not in label and not (depth and isinstance(value, bool)):
                yield label, value
        elif self._is_ours(value):
            if not inspect.ismodule(value):
                self._define(inspect.unwrap(value))
        elif depth < _DEEPEST:
            parts: list[tuple[str, object]] = []
            if isinstance(value, dict):
                parts = [(f"{label}[{k!r}]", one) for k, one in value.items() if isinstance(k, _SCALARS)]
            elif isinstance(value, list | tuple):
                parts = [(f"{label}[{place}]", one) for place, one in enumerate(value)]
            elif isinstance(value, string.Template):
                parts = [(label, value.template)]
            elif self._is_ours(type(value)):
                self._define(type(value))
                is_setting &= label.startswith("self")  # Any other object may be changed from outside.
                parts = [(f"{label}.{key}", one) for key, one in getattr(value, "__dict__", {}).items()]
            for name, part in parts:
                yield from self._leaves(name, part, is_setting, depth + 1)

    def _state(self) -> set[str]:
        """The names that the code changes as it runs, such as a count or a cache."""
        functions = (one for one in self._nodes() if isinstance(one, FUNCTIONS))
        running = (one for one in functions if getattr(one, "name", "") not in ("__init__", "__post_init__"))
        names: set[str] = set()
        for node in (node for one in running for node in ast.walk(one)):
            if isinstance(node, ast.Global | ast.Nonlocal):
                names.update(node.names)
            elif isinstance(node, ast.Attribute | ast.Subscript) and not isinstance(node.ctx, ast.Load):
                names.add(last_name(node))
            elif isinstance(node, ast.Attribute) and node.attr in _CHANGING:
                names.add(last_name(node.value))
        return names

    def _read(self, name: str, tree: ast.AST, namespace: Namespace) -> None:
        self.trees.append(tree)
        self._add(name, ast.unparse(tree))
        nodes = list(ast.walk(tree))
        names = {node.id for node in nodes if isinstance(node, ast.Name)}
        attributes = {node.attr for node in nodes if isinstance(node, ast.Attribute)}
        for call in nodes:
            if isinstance(call, ast.Call) and last_name(call.func) == "getattr" and call.args:
                module = namespace.get(last_name(call.args[0]))
                attributes.update(vars(module) if inspect.ismodule(module) and self._is_ours(module) else ())
        self._follow(names, attributes, namespace)

    def _follow(self, names: set[str], attributes: set[str], namespace: Namespace) -> None:
        for name in sorted(names & namespace.keys()):
            value = namespace[name]
            if inspect.ismodule(value):
                if self._is_ours(value) and value is not sys.modules.get(namespace.get("__name__", "")):
                    self._follow(attributes - {name}, attributes - {name}, vars(value))
            elif self._is_ours(value):
                self._define(inspect.unwrap(value))
            elif not name.startswith("__") and (id(namespace), name) not in self._seen:
                self._seen.add((id(namespace), name))
                self._constant(name, attributes, namespace)

    def _constant(self, name: str, attributes: set[str], namespace: Namespace) -> None:
        """Take in how a global is set, and the wording or the file's data that it holds."""
        label, value = self._label(namespace, name), namespace[name]
        if not (statements := _statements(namespace.get("__file__"))):
            self._given(label, value)
            return
        self._values.append((label, value, False))
        for statement in statements:
            nodes = list(ast.walk(statement))
            if isinstance(statement, ast.ImportFrom):
                source = sys.modules.get(statement.module or "")
                for alias in statement.names if self._is_ours(source) else ():
                    if name == (alias.asname or alias.name) or alias.name == "*":
                        self._follow({name if alias.name == "*" else alias.name}, attributes, vars(source))
            elif any(
                isinstance(n, ast.Name) and n.id == name and isinstance(n.ctx, ast.Store) for n in nodes
            ):
                self._read(label, statement, namespace)
                if any(isinstance(node, ast.Attribute) and node.attr in _READING for node in nodes):
                    self._data(label, value)

    def _data(self, label: str, value: object) -> None:
        for key, item in value.items() if isinstance(value, dict) else [(None, value)]:
            with contextlib.suppress(TypeError, ValueError):
                self._add(label if key is None else f"{label}[{key!r}]", json.dumps(item))

    def _add(self, name: str, content: object) -> None:
        self.digests[name] = digest(self.digests.get(name), content)

    def _label(self, namespace: Namespace, name: str) -> str:
        return name if namespace is self._home else f"{namespace.get('__name__')}.{name}"

    def _is_ours(self, value: Any) -> bool:
        """Whether it is a module, class or function of the pipeline's own."""
        if inspect.ismodule(value):
            return bool(file := getattr(value, "__file__", None)) and self.is_users(file)
        if not callable(value) or not (inspect.isclass(value) or inspect.isfunction(inspect.unwrap(value))):
            return False
        namespace = _namespace_of(inspect.unwrap(value))
        return namespace is self._home or self._is_ours(sys.modules.get(namespace.get("__name__", "")))


def _namespace_of(definition: Any) -> Namespace:
    if inspect.isfunction(definition):
        return definition.__globals__
    return getattr(sys.modules.get(getattr(definition, "__module__", "")), "__dict__", {})


def _statements(file: str | None) -> list[ast.stmt]:
    """What a file does at its top level when it is imported, other than define functions and classes."""
    try:
        body = ast.parse(Path(file or "").read_bytes()).body
    except (OSError, SyntaxError, ValueError):
        return []
    return [
        one
        for one in body
        if not isinstance(one, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef)
        and not (isinstance(one, ast.If) and "__main__" in ast.unparse(one.test))
    ]


def _names_in(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names_in(constant)


def _bytecode(code: CodeType) -> Iterator[object]:
    yield [code.co_code.hex(), code.co_names]
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _bytecode(constant)
        else:
            yield sorted(map(repr, constant)) if isinstance(constant, frozenset) else repr(constant)
