"""Lists and profiles outside English."""

import json
import subprocess
import sys
from collections import Counter

import pytest

import slop
from slop.derive import Rules, derive, save

# For each language: plain prose, a sentence with a habit, and the habit's word.
TEXTS = {
    "de": (
        "Der Mann ging am Morgen in die Stadt, und er kam nicht wieder. Ihr Vater sagte nichts dazu.",
        "Über dem Wasser lag ein Flüstern.",
        "flüstern",
    ),
    "fr": (
        "L'homme est parti le matin pour la ville, et il n'est pas revenu. Son père n'a rien dit de cela.",
        "Sur la rivière passait un murmure éthéré.",
        "éthéré",
    ),
    "es": (
        "El hombre salió por la mañana hacia la ciudad, y no volvió. Su padre no dijo nada de aquello.",
        "Sobre el agua había un susurro etéreo.",
        "etéreo",
    ),
    "ru": (
        "Утром он ушёл в город и больше не вернулся. Его отец ничего об этом не сказал.",
        "Над водой было странное мерцание.",
        "мерцание",
    ),
    "zh": ("他早上进了城，就再也没有回来。他的父亲什么也没有说。", "她的指尖微微发凉。", "指尖"),
    "ja": (
        "男は朝から町へ行って、もう帰らなかった。父は何も言わなかった。",
        "水の上には静寂があった。",
        "静寂",
    ),
}
ENGLISH = "The man went to the town in the morning, and he did not come back. His father said nothing of it."


def stories(code):
    plain, habit, _ = TEXTS[code]
    heading = "第四章 归来" if code == "zh" else "# Kapitelanfang"
    return [(str(n), f"{heading}\n\n{plain} {habit} {plain}") for n in range(8)]


@pytest.fixture
def small_wordfreq(monkeypatch):
    """Each of its large tables takes a second to load."""
    monkeypatch.setattr("wordfreq.get_frequency_dict", lambda code: {TEXTS[code][2]: 2e-6})


def lists_in(code):
    return derive({"a": stories(code), "b": stories(code)}, [("novel", f"{TEXTS[code][0]} " * 100)], Rules())


@pytest.mark.parametrize("code", TEXTS)
def test_lists_are_derived_and_used_in_their_language_alone(code, tmp_path, small_wordfreq):
    plain, habit, word = TEXTS[code]
    made, manifest = lists_in(code)
    assert word in made.words and manifest["language"] == code
    assert not any(part in entry for entry in made.words | made.trigrams for part in ("第四", "kapitel"))
    save(made, manifest, tmp_path)
    assert word in (tmp_path / "slop_list.json").read_text(encoding="utf-8")
    lists, text = slop.load_lists(tmp_path), f"{plain} {habit}"
    assert slop.score(plain, lists).score == 0 and slop.score(text, lists).score > 75
    assert slop.score(text, lists).as_dict()["contrasts"] is None
    found = slop.hits(text, lists)
    assert word in [text[hit.start : hit.end].lower() for hit in found]
    assert len(found) == sum(slop.score(text, lists).tally[2:4])
    for other in ENGLISH, TEXTS["es" if code == "de" else "de"][0]:
        with pytest.raises(slop.SlopError, match="does not look like"):
            slop.score(other, lists)


def test_a_baseline_in_another_language_is_refused(small_wordfreq):
    with pytest.raises(slop.SlopError, match="human: The text does not look like Chinese"):
        derive({"a": stories("zh")}, [("novel", ENGLISH)], Rules())


def test_lists_in_another_script_must_state_their_language(tmp_path):
    for name, entries in ("slop_list.json", ["指尖"]), ("slop_list_trigrams.json", []):
        (tmp_path / name).write_text(json.dumps(entries))
    with pytest.raises(slop.SlopError, match='State the "language"'):
        slop.load_lists(tmp_path)


@pytest.mark.parametrize("code", TEXTS)
def test_a_profile_needs_no_list(code):
    chapters = {prompt: [text, ENGLISH] for prompt, text in stories(code)}
    profile = slop.profile(chapters, top=50)
    words = {one.text.lower() for one in profile.words}
    assert TEXTS[code][2] in words
    assert words.isdisjoint(
        ["und", "nicht", "ihr", "pas", "por", "его", "他的", "第四", "morning", "kapitelanfang"]
    )
    find = slop.Uses([one.text for one in profile.words], [one.text for one in profile.phrases])
    seen = Counter(entry for _, text in stories(code) for entry, _, _ in find(slop.Text(text)))
    assert seen == {one.text: one.count for one in (*profile.words, *profile.phrases)}


@pytest.mark.slow
def test_the_command_derives_a_chinese_list_from_real_stories(shared_data, tmp_path):
    def run(*arguments):
        command = [sys.executable, "-m", "slop", *map(str, arguments), "--format", "json"]
        return json.loads(subprocess.run(command, capture_output=True, check=True).stdout)

    models = [shared_data / "wpb-chinese" / f"{name}.stories.jsonl.gz" for name in ("gpt-4.1", "o4-mini")]
    novel, fields = shared_data / "novels-world" / "zh_lu-xun_a-q.md.gz", ("--field", "predict0")
    run("derive", *models, *fields, "--prompt-field", "question_id", "--human", novel, "--output", tmp_path)
    assert "指尖" in slop.load_lists(tmp_path).words
    model, human = run("score", models[0], novel, *fields, "--lists", tmp_path, "--jobs", 1)
    assert model["score"] > 30 > human["score"]
