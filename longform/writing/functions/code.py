"""What can be told of a pipeline's code without running it: whether it has changed, and whom it asks.

Only what the function reaches is read, so comments, layout and the rest of its file may change freely.
Installed packages are not read.
"""

import ast
import contextlib
import functools
import inspect
import json
import sys
import sysconfig
from collections.abc import Iterator, Mapping
from pathlib import Path
from types import CodeType
from typing import Any

from longform.hashing import digest

ASKING = {"ask", "ask_for", "best_of"}
_READING = {"read", "read_text", "read_bytes", "load", "loads", "safe_load"}
_SCALARS = (str, int, float)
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
        self._trees: list[ast.AST] = []
        self._seen: set[object] = set()
        self._is_all_read = True
        self._root = innermost(function)
        self._home = getattr(self._root, "__globals__", {})
        self._define(self._root)
        while isinstance(function, functools.partial):
            for name, value in [*enumerate(function.args), *function.keywords.items()]:
                self._given(f"argument {name}", value)
            function = function.func
        if not inspect.isfunction(function):
            self._given("self", type(getattr(function, "__self__", function)))

    @staticmethod
    def is_users(file: str | None) -> bool:
        """Whether code from this file is the user's own. A notebook's has no file."""
        path = Path(file or "")
        installed = {"site-packages", "dist-packages"} & set(path.parts) or path.name.startswith("<frozen")
        return not installed and not any(map(path.is_relative_to, _NOT_THE_USERS))

    @property
    def asks(self) -> bool:
        """Whether it asks a model through the story, rather than only calling an app of its own."""
        if not self._trees:
            return bool(ASKING & set(_names_in(self._root.__code__)))
        if ASKING & self._uses_of_story:
            return True
        attributes = {node.attr for node in self._nodes() if isinstance(node, ast.Attribute)}
        return "" in self._uses_of_story and bool(ASKING & attributes)

    @property
    def roles(self) -> set[str] | None:
        """Every role that it names, or `None` if there may be others."""
        calls = (node for node in self._nodes() if isinstance(node, ast.Call))
        named = [
            keyword.value
            for call in calls
            for keyword in call.keywords
            if keyword.arg == "role" or (keyword.arg is None and getattr(call.func, "attr", "") in ASKING)
        ]
        handed_on = "" in self._uses_of_story and not self.asks
        if handed_on or not self._is_all_read or not all(isinstance(one, ast.Constant) for one in named):
            return None
        return {str(one.value) for one in named if isinstance(one, ast.Constant)}

    @functools.cached_property
    def _uses_of_story(self) -> set[str]:
        """The attributes that the function takes of its arguments, with "" if it hands one on whole."""
        arguments = set(inspect.signature(self._root).parameters)
        nodes = list(ast.walk(self._trees[0])) if self._trees else []
        taken = {node.value: node.attr for node in nodes if isinstance(node, ast.Attribute)}
        return {taken.get(node, "") for node in nodes if isinstance(node, ast.Name) and node.id in arguments}

    def _nodes(self) -> Iterator[ast.AST]:
        return (node for tree in self._trees for node in ast.walk(tree))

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
            self._is_all_read = False
            if code := getattr(definition, "__code__", None):
                self._add(name, list(_bytecode(code)))
                self._follow(set(_names_in(code)), set(_names_in(code)), namespace)
        else:
            self._read(name, tree, namespace)
        if inspect.isfunction(definition):
            self._close_over(definition)

    def _close_over(self, function: Any) -> None:
        rebound = {name for node in self._nodes() if isinstance(node, ast.Nonlocal) for name in node.names}
        for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
            with contextlib.suppress(ValueError):  # The cell is empty.
                if name not in rebound:
                    self._given(name, cell.cell_contents)

    def _given(self, name: str, value: object) -> None:
        """Take in a value that no source spells out. One that can change in place is state, not code."""
        if isinstance(value, _SCALARS):
            self._add(name, value)
        elif self._is_ours(value):
            self._define(inspect.unwrap(value) if callable(value) else value)

    def _read(self, name: str, tree: ast.AST, namespace: Namespace) -> None:
        self._trees.append(tree)
        self._add(name, ast.unparse(tree))
        nodes = list(ast.walk(tree))
        names = {node.id for node in nodes if isinstance(node, ast.Name)}
        self._follow(names, {node.attr for node in nodes if isinstance(node, ast.Attribute)}, namespace)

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
        """Take in how a global is set. Its value may be an address or a count, unless a file holds it."""
        label, value = self._label(namespace, name), namespace[name]
        if not (statements := _statements(namespace.get("__file__"))):
            if isinstance(value, str):
                self._add(label, value)
            return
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
    module = sys.modules.get(definition.__module__)
    return getattr(definition, "__globals__", None) or (vars(module) if module else {})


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
