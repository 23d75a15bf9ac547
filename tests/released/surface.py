"""What a release offered, gathered by running it: requests, stored keys, JSON fields, flags and names."""

import dataclasses
import hashlib
import inspect
import json
import re
import shlex
from pathlib import Path

import typer

import longform
import slop
import slop.cli
from longform.cli.app import app
from tests.bench import samples
from tests.eqbench import their_files
from tests.store.make_format_1 import write_inputs
from tests.support.every_reply import reply

JUDGE = "--judge-model judge --judge-price 3,15"
SHORT = "--limit 2 --pipeline direct --chapters 2 --chapter-words 40"
PAYING = [
    f"run --test-model writer --test-price 1,2 {JUDGE} --limit 2 --chapters 3 --chapter-words 40",
    f"run --test-model openai:gpt-4.1 {SHORT} --seed 3 --iterations 2 --top-p 0.9 --batch all",
    f"run --test-model anthropic:claude-haiku-4-5 {SHORT} --judge-model judge,judge-2 --no-cache",
    f"run --test-model narrow {JUDGE} --limit 1 --chapters 6 --chapter-words 40 --context-tokens 1500",
    "run --test-model theirs --judge-model their-judge --data-dir data --runs-file ours.json --chapters 2",
    f"judge writer {JUDGE} --rubric wit.toml --judge-json --judge-reasoning-effort low",
    "judge writer --redo-judging",
    f"judge writer {JUDGE} --rubric eqbench-v1.1",
    f"judge writer {JUDGE} --method criteria",
    f"judge writer {JUDGE} --method checklist --judge-json",
    f"judge writer {JUDGE} --method reference --reference gpt-4.1",
    f"compare writer gpt-4.1 --pairwise {JUDGE}",
    f"compare writer gpt-4.1 claude-haiku-4-5 --pairwise {JUDGE} --judge-json",
    f"audit writer gpt-4.1 {JUDGE} --rubric wit.toml --sample 2",
    f"judge book {JUDGE} --rubric wit.toml --judge-context-tokens 2000 --judge-max-tokens 200",
    f"check book {JUDGE}",
    f"check writer {JUDGE} --judge-json",
    f"bench writingbench writingbench.json --test-model writer {JUDGE}",
    f"bench wildbench wildbench.json --test-model writer {JUDGE} --baseline base.json",
    f"bench alignbench alignbench.json --test-model writer {JUDGE}",
    "sweep sweep.toml",
]
FREE = [
    "import runs.json",
    "list",
    "report writer gpt-4.1 r_theirs",
    "report wildbench_writer",
    "compare writer narrow --judging judge_longform",
    "show writer",
    "show writer 1",
    "export writer",
    "plot writer",
    "check writer --names-only",
    "copy",
    "run --test-model other --dry-run",
    "sweep sweep.toml --dry-run",
]
SWEEP = """
judge_model = "judge"
test_model = "swept"
limit = 1
pipeline = "direct"
chapters = 2
chapter_words = 40
[grid]
temperature = [0.5, 1.0]
"""


def prepare(lf, api):
    """The files that the commands read, and a stand-in whose replies depend on the request alone."""
    write_inputs()
    their_files.data_folder()
    for name, tasks in samples.TASKS.items():
        samples.write(f"{name}.json", tasks)
    Path("sweep.toml").write_text(SWEEP)
    api.reply = _reply
    lf("import", "book.md")


def _reply(request):
    if request.model == "their-judge":
        return their_files.reply(their_files.marks(re.findall(r"^- (.+)$", request.prompt, re.MULTILINE), 15))
    return reply(request, most_words=110)


def observe(lf, api, command):
    """What one command sends, stores and prints."""
    api.requests.clear()
    before = _stored()
    printed = lf(*shlex.split(command), "--format", "json").json
    bodies = sorted(json.dumps([one.path, one.body], sort_keys=True) for one in api.requests)
    return {
        "calls": len(bodies),
        "bodies": _digest(bodies),
        "keys": _digest(sorted(_stored() - before)),
        "fields": sorted(set(_fields(printed))),
    }


def _stored():
    paths = Path("runs").rglob("*.json")
    return {_as_released(path) for path in paths if path.parent.name != "batches"}  # Their names are random.


def _as_released(path):
    """A judging by a rubric that is not bundled now has that rubric's hash in its name. No call has moved."""
    if path.parent.name == "judgings":
        path = path.with_name(re.sub(r"(_wit|^their-judge_eqbench)_[0-9a-f]{8}", r"\1", path.name))
    return path.as_posix()


def _digest(texts):
    return hashlib.sha256("\n".join(texts).encode()).hexdigest()[:16]


def _fields(value, path=""):
    if isinstance(value, dict):
        for key, item in value.items():
            yield f"{path}.{key}"
            yield from _fields(item, f"{path}.{key}")
    elif isinstance(value, list):
        for item in value:
            yield from _fields(item, f"{path}[]")


def flags():
    """Each flag of each command, with its default, its variable and each of its choices."""
    for program, commands in {"longform": app, "slop": slop.cli.app}.items():
        for name, command in typer.main.get_command(commands).commands.items():
            for one in command.params:
                for flag in (*one.opts, *one.secondary_opts) if one.param_type_name == "option" else ():
                    yield f"{program} {name} {flag} default={one.default} env={one.envvar}"
                for choice in getattr(one.type_descriptor.annotation, "__members__", ()):
                    yield f"{program} {name} {one.opts[0]} {choice}"


def names():
    """Each public name, with its parameters or fields."""
    for package in longform, slop:
        for name in package.__all__:
            thing, path = getattr(package, name), f"{package.__name__}.{name}"
            yield path
            if inspect.isfunction(thing):
                for place, one in enumerate(inspect.signature(thing).parameters.values()):
                    yield f"{path}({'' if one.kind == one.KEYWORD_ONLY else f'{place}: '}{one.name})"
                    if one.kind == one.VAR_KEYWORD:
                        yield from (f"{path}({key})" for key in one.annotation.__args__[0].__annotations__)
            elif dataclasses.is_dataclass(thing):
                yield from (f"{path}.{field.name}" for field in dataclasses.fields(thing))
            else:
                yield from (f"{path}.{field}" for field in getattr(thing, "model_fields", ()))
