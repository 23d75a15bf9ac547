import pytest

from longform.defects.find import find_defects
from tests.support.defects import chinese, found, last, prose, quoted, story

PASSAGES = {
    "German": "Am nächsten Morgen ging sie zum Hafen, aber das Boot war nicht mehr da. Der alte Mann "
    "saß auf der Mauer und sah sie lange an. Er hatte in der Nacht ein Licht gesehen, und er "
    "wollte nicht darüber sprechen. Sie setzte sich zu ihm und wartete, bis die Sonne über "
    "dem Wasser stand. Dann sagte er, dass ihr Bruder mit einem Fremden nach Norden gefahren "
    "war.",
    "French": "Le lendemain matin, elle descendit au port, mais le bateau n'était plus là. Le vieil "
    "homme était assis sur le mur et la regarda longtemps. Il avait vu une lumière dans la "
    "nuit, et il ne voulait pas en parler. Elle s'assit près de lui et attendit que le soleil"
    " se lève sur la mer. Puis il dit que son frère était parti vers le nord avec un "
    "étranger.",
    "Spanish": "A la mañana siguiente bajó al puerto, pero el barco ya no estaba. El viejo estaba "
    "sentado en el muro y la miró durante mucho tiempo. Había visto una luz por la noche, y "
    "no quería hablar de ello. Ella se sentó a su lado y esperó hasta que el sol salió sobre "
    "el agua. Entonces él dijo que su hermano se había ido hacia el norte con un extraño.",
    "Russian": "На следующее утро она спустилась в порт, но лодки уже не было. Старик сидел на стене и "
    "долго смотрел на неё. Ночью он видел свет и не хотел об этом говорить. Она села рядом с "
    "ним и ждала, пока солнце не поднялось над водой. Тогда он сказал, что её брат уплыл на "
    "север с каким-то незнакомцем.",
    "Chinese": chinese(200),
}


@pytest.mark.parametrize("language", PASSAGES)
def test_a_switch_inside_a_chapter_is_found(language):
    text = f"{prose(300)}\n\n{PASSAGES[language]}\n\n{prose(300, 1)}"
    defect = found(text)["language_switch"]
    assert f"is in {language}, in a story that began in English" in defect.detail
    assert PASSAGES[language][90:150] in quoted(text, defect)


@pytest.mark.parametrize("language", PASSAGES)
def test_a_story_wholly_in_another_language_is_checked_and_sound(language):
    chapter = last(PASSAGES[language], PASSAGES[language])
    assert "language_switch" not in [*chapter.unchecked, *(defect.kind for defect in chapter.found)]


@pytest.mark.parametrize("language", PASSAGES)
def test_a_switch_to_english_is_found(language):
    assert found(PASSAGES[language], prose())["language_switch"].detail.endswith(f"began in {language}")


def test_kindred_languages_are_told_apart():
    assert "is in Spanish" in found(PASSAGES["French"], PASSAGES["Spanish"])["language_switch"].detail


def test_the_chapters_at_fault_are_the_later_ones_even_if_they_are_most():
    chapters = find_defects(story(prose(), chinese(), chinese(seed=1), prose(seed=1)), None)
    assert [[d.kind for d in chapter.found] for chapter in chapters] == [[], *[["language_switch"]] * 2, []]


def test_one_stray_word_counts_only_if_it_is_fused_with_another():
    assert "language_switch" in found(f"{prose()} Its core was 旋轉ing.")
    assert not found(f"{prose()} She brewed 普洱 for him.")


def test_stray_chinese_is_found():
    text = f"{prose(300)} She kept 仔细观察 of the tides. {prose(300, 1)}"
    defect = found(text)["language_switch"]
    assert (defect.detail, quoted(text, defect)) == (
        "stray Chinese in 1 place, in a story in English",
        "仔细观察",
    )


@pytest.mark.parametrize(
    "line",
    [
        "The sign said “欢迎光临” in red.",
        "“Je ne sais pas, mais il est dans la maison,” she said.",
        "He wrote Δx and λόγος on the board.",
    ],
)
def test_a_foreign_phrase_that_is_meant_is_no_switch(line):
    assert not found(f"{prose(300)}\n\n{line}\n\n{prose(300, 1)}")


def test_an_unknown_language_is_unchecked():
    basque = "Hurrengo goizean portura jaitsi zen, baina txalupa jada ez zegoen han."
    assert "language_switch" in last(basque).unchecked
    assert "language_switch" in last(prose(), basque).unchecked
