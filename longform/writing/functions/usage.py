"""Whom a pipeline's code asks through its story, as far as can be told without running it."""

import ast
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

ASKING = {"ask", "ask_for", "best_of"}
FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda)

Definition = ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda | ast.ClassDef


@dataclass(frozen=True)
class StoryUsage:
    asks: bool | None
    """Whether it asks a model, rather than only an app of its own. `None` if that cannot be told."""
    roles: set[str] | None
    """Every role that it names, or `None` if there may be others."""


def story_usage(trees: Sequence[ast.AST], story: str) -> StoryUsage:
    """`story` is the name of the function's argument. An app's own `ask` is told apart by following that."""
    nodes = [node for tree in trees for node in ast.walk(tree)]
    calls = [_as_called(node) for node in nodes if isinstance(node, ast.Call)]
    definitions = [node for node in nodes if isinstance(node, (*FUNCTIONS, ast.ClassDef))]
    names, before, escapes = {story}, 0, False
    while len(names) > before:
        before = len(names)
        for node in nodes:
            if isinstance(node, ast.Assign | ast.AnnAssign):
                for target in node.targets if isinstance(node, ast.Assign) else [node.target]:
                    pairs = zip(_names(target), _names(node.value), strict=False)
                    names.update(alias for alias, name in pairs if alias and name in names)
        for call in calls:
            names.update(one.arg for one in call.keywords if one.arg and last_name(one.value) in names)
            named = [one for one in definitions[1:] if getattr(one, "name", "") == last_name(call.func)]
            handed = [*call.args, *(one.value for one in call.keywords)]
            escapes |= not named and any(last_name(one) in names for one in handed)
            for place, argument in enumerate(call.args):
                if last_name(argument) in names and named:
                    names.update(name for one in named for name in _parameters(one)[place : place + 1])
                elif last_name(argument) in names:  # Such as a step from a list, or `to_thread(step, story)`.
                    names.update(name for one in definitions for name in _takes_a_story(one))
    asks = any(
        isinstance(n, ast.Attribute) and n.attr in ASKING and last_name(n.value) in names for n in nodes
    )
    roles = [
        keyword.value
        for call in calls
        for keyword in call.keywords
        if keyword.arg == "role" or (keyword.arg is None and last_name(call.func) in ASKING)
    ]
    named_roles = {str(one.value) for one in roles if isinstance(one, ast.Constant)}
    all_named = not escapes and all(isinstance(one, ast.Constant) for one in roles)
    return StoryUsage(asks or (None if escapes else False), named_roles if all_named else None)


def last_name(node: ast.AST | None) -> str:
    """`story` for `story`, `self.story` and `story[0]`."""
    while isinstance(node, ast.Subscript):
        node = node.value
    return node.id if isinstance(node, ast.Name) else node.attr if isinstance(node, ast.Attribute) else ""


def _as_called(call: ast.Call) -> ast.Call:
    """`partial(step, story)` hands the story to `step`."""
    is_partial = last_name(call.func) == "partial" and call.args
    return ast.Call(call.args[0], call.args[1:], call.keywords) if is_partial else call


def _names(node: ast.AST | None) -> list[str]:
    return [last_name(one) for one in (node.elts if isinstance(node, ast.Tuple) else [node])]


def _parameters(definition: Definition) -> list[str]:
    if not isinstance(definition, ast.ClassDef):
        names = [one.arg for one in (*definition.args.posonlyargs, *definition.args.args)]
        return [name for name in names if name not in ("self", "cls")]
    for one in definition.body:
        if isinstance(one, ast.FunctionDef) and one.name == "__init__":
            return _parameters(one)
    return [last_name(one.target) for one in definition.body if isinstance(one, ast.AnnAssign)]


def _takes_a_story(definition: Definition) -> Iterator[str]:
    """The parameters on which it uses what only a story has."""
    for node in ast.walk(definition):
        only_a_story = isinstance(node, ast.Attribute) and node.attr in ("premise", "add_chapter", "set_plan")
        if only_a_story and (name := last_name(getattr(node, "value", None))) in _parameters(definition):
            yield name
