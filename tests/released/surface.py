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
from longform.bundled_files import PROMPTS, RUBRICS, bundled_functions
from longform.cli.app import app
from longform.hashing import digest
from longform.judging.method import load_wording
from longform.messages import ModelId
from longform.serve.app import build
from longform.serve.guard import Access
from longform.store.records import Judging
from longform.training.callback_runs import figures
from longform.writing.pipeline import load_pipeline
from tests.bench import made_up, samples
from tests.eqbench import their_files
from tests.store.make_format_1 import write_inputs
from tests.store.make_format_2 import APP, ONE_RESPONSE
from tests.support.every_reply import reply
from tests.support.server import prose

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
SMALL = f"--pipeline direct --chapters 2 --chapter-words 30 --rubric wit.toml {JUDGE}"
NEW_IN_1_1 = [
    f"run --test-model old --test-price 1,2 --prompts four.txt {SMALL} --step 100 --tag lr=1e-5",
    f"run --test-model new --prompts four.txt {SMALL} --step 200 --tag lr=1e-5 --against old",
    f"run --test-model chinese --language zh --limit 1 {SMALL}",
    "run --test-model app --limit 1 --pipeline app.py:write --role editor=new --chapters 2 "
    f"--chapter-words 30 --rubric reader {JUDGE}",
    f"doctor --test-model other {JUDGE}",
    f"explain old --ask {JUDGE}",
    f"branch old --test-model new --chapter 2 --samples 2 --limit 1 {JUDGE}",
    f"audit old --sample 1 {JUDGE}",
    *(f"bench {name} {name}.jsonl --test-model bench --limit 1 {JUDGE}" for name in ONE_RESPONSE),
    f"bench creative-writing prompts.json --test-model bench --limit 1 {JUDGE}",
    f"bench mazur prompts_wc --test-model bench --limit 1 {JUDGE}",
    "pin old",
    "gate new --baseline old --margin 99 --min-score 0 --max-defects 1",
    "report new --baseline old",
    "plot old new --trend",
    "agreement old --ratings ratings.csv",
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


def prepare_for_1_1(api):
    write_inputs()
    for name in *ONE_RESPONSE, "creative-writing", "mazur":
        made_up.task_file(name)
    Path("app.py").write_text(APP)
    Path("four.txt").write_text("".join(f"A ferryman finds {n} ledgers.\n" for n in range(2, 6)))
    rows = (f"{story},{rater},{(story + rater) % 5}\n" for story in range(1, 5) for rater in (1, 2))
    Path("ratings.csv").write_text("".join(["story,rater,rating\n", *rows]))
    api.reply = lambda request: made_up.reply(request) if request.model == "bench" else _reply(request)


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
    by_chance = ("batches", "looks")  # Their names are random, or depend on the time.
    return {_as_released(path) for path in paths if path.parent.name not in by_chance}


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


def for_trainers(lf, api):
    """The columns and logged names that others' code reads, once the commands of 1.1 have run."""
    for form in "sft", "kto":
        row = json.loads(
            lf("export", "old", "--format", form, *["--min-gap", 0] * (form == "kto")).out.split("\n")[0]
        )
        yield from (f"export --format {form} {field}" for field in _fields(row))
    row = json.loads(lf("export", "old", "--format", "dpo", "--min-gap", 0).out.split("\n")[0])
    yield from (f"export --format dpo {field}" for field in _fields(row))
    yield from (f"rows {column}" for column in longform.rows("old")[0])
    yield from (f"callback {name}" for name in figures(longform.load("old"))[0])
    api.requests.clear()
    logged = {}
    reward = longform.reward(judge_model="judge", judge_price="3,15", chapter_words=30)
    reward(["Write of a ferry."], [prose(30, 1)], log_metric=logged.__setitem__)
    yield from (f"reward {name}" for name in logged)
    yield f"reward asks {_digest([one.text for one in api.requests])}"


def routes():
    for route in build(Path("runs"), Access.of("127.0.0.1")).app.routes:
        yield from (f"{method} {route.path}" for method in sorted(route.methods))


def hashes():
    """A change to one would split leaderboards, or stop stored runs from resuming."""
    for path in sorted(RUBRICS.rglob("*.toml")):
        if path.stem != "pairwise":  # It is no judging's wording. The requests of `compare` show it.
            method, wording = load_wording(path.stem)
            judging = Judging(judge=ModelId(provider="", name=""), method=method, rubric=wording)
            yield f"rubric {path.stem} {judging.rubric_hash}"
    for path in sorted(PROMPTS.glob("pipelines/*.toml")):
        for language in None, "zh":
            pipeline = load_pipeline(path.stem, language).model_dump()
            yield f"pipeline {path.stem} {language or 'en'} {digest(pipeline)}"
    # The digests of code may differ between versions of Python.
    yield from (f"pipeline {name}" for name in bundled_functions())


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
                yield from _parameters(path, thing)
            elif dataclasses.is_dataclass(thing):
                yield from (f"{path}.{field.name}" for field in dataclasses.fields(thing))
            else:
                yield from (f"{path}.{field}" for field in getattr(thing, "model_fields", ()))
    story = longform.OpenStory
    for name in re.findall(r"self\.([a-z]\w*): ", inspect.getsource(story.__init__)):
        yield f"longform.OpenStory.{name}"
    for name, method in inspect.getmembers(story, inspect.isfunction):
        if not name.startswith("_"):
            yield from _parameters(f"longform.OpenStory.{name}", method)


def _parameters(path, function):
    for place, one in enumerate(inspect.signature(function).parameters.values()):
        yield f"{path}({'' if one.kind == one.KEYWORD_ONLY else f'{place}: '}{one.name})"
        if isinstance(one.default, str | int | float | None):
            yield f"{path}({one.name}={one.default!r})"
        if one.kind == one.VAR_KEYWORD:
            yield from (f"{path}({key})" for key in one.annotation.__args__[0].__annotations__)
