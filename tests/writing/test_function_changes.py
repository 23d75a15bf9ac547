"""Which changes to a pipeline in Python stop a run from resuming, and what is refused before it begins."""

import functools
import sys
from pathlib import Path

import pytest

import longform
from longform.errors import InputError
from longform.writing.functions.changes import _edits
from longform.writing.functions.load import load_function
from tests.writing.functions import APP, CALLS, run, save, text

WITH_FILES = """
import os, tomllib
from pathlib import Path
from story_parts import opening
import story_parts

PROMPTS = tomllib.loads(Path(__file__).with_suffix(".toml").read_text())
PORT = os.environ.get("APP_PORT")
SEEN = []

async def write(story):
    SEEN.append(PORT)
    story.add_chapter(await story.ask("one", opening + PROMPTS["draft"] + story_parts.ending()))

def unused():
    return 1
"""
PARTS = "opening = 'Once'\nLAST = 'The end'\ndef ending():\n    return LAST\ndef other():\n    return 1\n"


@pytest.fixture(autouse=True)
def own_imports(lf, monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    monkeypatch.setattr(sys, "dont_write_bytecode", True)


def digests(source=WITH_FILES, parts=PARTS, prompts="draft = 'Write.'\nedit = 'Mend.'"):
    sys.modules.pop("story_parts", None)
    Path("story_parts.py").write_text(parts)
    Path("app.toml").write_text(prompts)
    return load_function(save(source)).code.digests


@pytest.mark.parametrize(
    ("edit", "named"),
    [
        ({"source": WITH_FILES.replace('"one"', '"first"')}, ["write differs"]),
        ({"source": WITH_FILES.replace("APP_PORT", "PORT_2")}, ["PORT differs"]),
        ({"parts": PARTS.replace("Once", "Twice")}, ["story_parts.opening differs"]),
        ({"parts": PARTS.replace("The end", "Fin")}, ["story_parts.LAST differs"]),
        ({"prompts": "draft = 'Go on.'"}, ["PROMPTS['draft'] differs", "PROMPTS['edit'] is gone"]),
        (
            {
                "source": "# A comment.\n\n"
                + WITH_FILES.replace('"one"', "'one'  ").replace("return 1", "return 2")
            },
            [],
        ),
        ({"parts": PARTS.replace("return 1", "return 22")}, []),
    ],
)
def test_only_what_the_function_reaches_counts_and_is_named(edit, named, monkeypatch):
    before = digests()
    monkeypatch.setenv("APP_PORT", "8001")
    assert _edits(before, digests(**edit)) == named


def test_two_pipelines_each_import_their_own_neighbour():
    for name in "one", "two":
        Path(name).mkdir()
        save(f"STYLE = {name!r}", f"{name}/house_style.py")
        spec = save("from house_style import STYLE\nasync def write(story): ...", f"{name}/app.py")
        assert load_function(spec).write.__globals__["STYLE"] == name


def test_what_a_function_is_made_with_counts_and_its_state_does_not():
    def make(style):
        count, seen = 0, []

        async def write(story, words=1):
            nonlocal count
            count += 1
            seen.append(style)

        return write

    def code(function):
        return load_function(function).code.digests

    plain = make("plain")
    before = code(plain)
    with pytest.raises(StopIteration):
        plain(None).send(None)
    assert before == code(plain) == code(make("plain")) != code(make("ornate"))
    assert code(functools.partial(plain, words=1)) != code(functools.partial(plain, words=2))


def test_a_function_with_no_source_is_still_told_from_another():
    def typed(prompt):
        exec(f"async def write(story):\n    await story.ask('one', {prompt!r})", space := {})
        return load_function(space["write"])

    assert typed("a").code.digests == typed("a").code.digests != typed("b").code.digests
    assert (typed("a").usage.asks, typed("a").usage.roles) == (None, None)


SET_IN_MANY_WAYS = """
from pathlib import Path
from string import Template
import story_parts

def prompt():
    return Path(__file__).with_name("draft.txt").read_text()

{setup}
"""
USES_P = "\nasync def write(story):\n    await story.ask('a', str(P))"


@pytest.mark.parametrize(
    "setup",
    [
        "P = prompt()" + USES_P,
        "P = Template(prompt())" + USES_P,
        "class P:\n    draft = prompt()" + USES_P,
        "P = {}\nfor name in 'ab':\n    P[name] = prompt()" + USES_P,
        "P = []\nP.append('Write it in the WAY way.')" + USES_P,
        "P = []\n@P.append\ndef step():\n    return 'WAY'" + USES_P,
        "async def write(story):\n    await story.ask('a', getattr(story_parts, story.id))",
        "class W:\n    def __init__(self, way):\n        self.way = way\n"
        "    async def __call__(self, story): ...\nwrite = W('WAY')",
        "def make(ways):\n    async def go(story):\n        return ways\n    return go\n"
        "write = make({'s': 'WAY'})",
    ],
)
def test_a_change_of_wording_is_seen_however_it_is_set(setup):
    def written(way):
        Path("draft.txt").write_text(f"Write it in the {way} way.")
        return digests(SET_IN_MANY_WAYS.format(setup=setup.replace("WAY", way)), f"draft = {way!r}")

    assert written("old") == written("old") != written("newer")


def test_an_objects_settings_count_and_its_state_does_not():
    class Writer:
        def __init__(self, style, url):
            self.style, self.url, self.calls, self.log = style, url, 0, []

        async def write(self, story):
            self.calls += 1
            self.log.append("One more story was written.")

    def code(writer):
        return load_function(writer.write).code.digests

    noir = Writer("noir", "http://localhost:1")
    before = code(noir)
    with pytest.raises(StopIteration):
        noir.write(None).send(None)
    assert before == code(noir) == code(Writer("noir", "http://localhost:2"))
    assert _edits(before, code(Writer("comic", "http://localhost:1"))) == ["self.style differs"]


@pytest.mark.parametrize(
    ("source", "asks", "roles"),
    [
        (APP, True, {"editor"}),
        ("async def write(story):\n    story.add_chapter(app.ask(story.premise))", False, set()),
        (
            "async def go(s):\n    await s.ask('a', 'b')\nasync def write(story):\n    await go(story)",
            True,
            set(),
        ),
        ("async def write(story):\n    await story.ask('a', 'b', role=story.id)", True, None),
        ("async def write(story):\n    await story.ask('a', 'b'.format(**{}), role='c')", True, {"c"}),
        ("async def write(story):\n    await story.ask('a', 'b', **{})", True, None),
        ("async def write(story):\n    await installed.write(story)", None, None),
        ("def go(s, app):\n    app.ask('a', 'b')\nasync def write(story):\n    go(story, 1)", False, set()),
        (
            "class B:\n    def __init__(self, s):\n        self.tale = s\n"
            "    def go(self):\n        self.tale.ask('a', 'b')\nasync def write(story):\n    B(story).go()",
            True,
            set(),
        ),
    ],
)
def test_whom_it_asks_is_read_from_its_code(source, asks, roles):
    usage = load_function(save(source)).usage
    assert (usage.asks, usage.roles) == (asks, roles)


@pytest.mark.parametrize(
    ("source", "options", "said"),
    [
        (APP, {"pipeline": "ap.py:write"}, "There is no file ap.py"),
        (APP, {"pipeline": "app.py:writ"}, "Did you mean write?"),
        (APP, {"pipeline": "app.py:chapter_prompt"}, "must be an async function"),
        ("async def write(story, more): ...", {}, "must take one argument"),
        ("import no_such_app", {}, r"ModuleNotFoundError: No module named 'no_such_app' \(app.py, line 1\)"),
        ("async def write(story)\n", {}, r"SyntaxError: .* \(app.py, line 1\)"),
        (APP, {"role": "editr=x"}, "no role named 'editr'. Did you mean editor?"),
        (APP, {"role": "judge=x"}, "judge_model"),
        (APP, {"role": "writer=x"}, "test_model"),
        (APP, {"role": "editor"}, "takes NAME=MODEL"),
        (APP, {"role": ["editor=x", "editor=y"]}, "twice"),
        (APP, {"role_price": "editor=1,2"}, "no role gives it a model"),
        (APP, {"role": "editor=x", "role_price": "editor=dear"}, "role_price.*editor"),
        (APP, {"role": {"editor": "x"}, "budget": 1}, 'role_price = "editor=IN,OUT"'),
        (APP, {"pipeline": "direct", "role": "editor=x"}, "for a pipeline in Python"),
        (APP, {"runs_file": "runs.json"}, "cannot be used with a pipeline in Python"),
    ],
)
def test_a_mistake_is_named_before_anything_is_stored(source, options, said):
    with pytest.raises(InputError, match=said):
        run(**{"pipeline": save(source)} | options)
    assert not Path("runs").exists()


@pytest.mark.slow
def test_resuming_with_other_code_roles_or_sizes_is_refused(api):
    run(save(), role="editor=ed")
    for source, options, said in [
        (APP.replace("plainly", "ornately"), {}, r"code has changed \(STYLE differs\)"),
        (APP, {"role": "editor=other"}, "the role editor was ed, now other"),
        (APP, {"role": ()}, "the role editor was ed, now writer"),
        (APP, {"context_tokens": 9000}, "context_tokens was unset, now 9000"),
        (APP, {"chapters": 3, "allow_changed_pipeline": True}, "chapters was 2, now 3"),
        (APP, {"pipeline": "direct", "role": ()}, "the pipeline was app:write, now direct"),
    ]:
        with pytest.raises(InputError, match=said):
            run(**{"pipeline": save(source), "role": "editor=ed"} | options)
    assert run(save(APP, "moved.py"), role="editor=ed", limit=2).stories.scored == 2
    assert api.calls.total() == 2 * (CALLS + 3)


@pytest.mark.slow
def test_a_misspelt_model_of_a_role_can_be_put_right(api):
    api.models = {"writer", "ed", "judge"}
    with pytest.raises(longform.LongformError, match="edd"):
        run(save(), role="editor=edd")
    assert run(save(), role="editor=ed").stories.scored == 1
    assert api.calls["writer"] == 5


@pytest.mark.slow
def test_a_role_that_is_never_asked_is_reported(api):
    async def write(story):
        story.add_chapter(await story.ask("one", "Write 20 words.", role=f"writer-{story.id}"))

    assert any("role editor" in note for note in run(write, chapters=1, role="editor=ed").notes)


@pytest.mark.slow
def test_a_first_try_that_bought_nothing_pins_nothing(api):
    async def broken(story):
        raise ValueError("boom")

    async def mended(story):
        story.add_chapter(text(story, 1))

    assert run(broken).stories.writer_failed == 1
    assert run(mended, chapters=1).stories.scored == 1


@pytest.mark.slow
@pytest.mark.parametrize(
    ("writer", "editor", "path", "key"),
    [
        ("writer", "ed", "/v1/chat/completions", "own-secret"),
        ("writer", "anthropic:ed", "/v1/messages", "anthropic-secret"),
        ("openrouter:a/b", "ed", "/v1/chat/completions", "openrouter-secret"),
    ],
)
def test_a_role_goes_to_the_writers_endpoint_unless_it_has_a_prefix(
    api, monkeypatch, writer, editor, path, key
):
    monkeypatch.setenv("TEST_API_KEY", "own-secret")
    run(save(), writer, role={"editor": editor}, extra={"top_a": 0.2})
    request = api.requests_for("ed")[0]
    assert request.path == path and key in str(request.headers)
    assert ("top_a" in request.body) == (editor == "ed")
