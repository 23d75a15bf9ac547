"""Books in plain text and Markdown, as generators, editors and web serials really leave them."""

import textwrap

import pytest

from tests.manuscripts.books import (
    SHORT,
    THREE,
    body,
    notes,
    read,
    texts,
    titles,
)

BULLETS = "\n".join(f"- {SHORT}" for _ in range(7))


def han(n, end="。"):
    return "\n".join(
        f"　　第{n}天潮水漫过了滩涂，码头上没有一个人提起这件事，只有灯还亮着{p}次{end}" for p in range(4)
    )


def kana(n):
    return "\n".join(
        f"　潮が{n}度目に干潟を越えたが、桟橋では誰もそのことを口にしなかった{p}。" for p in range(4)
    )


def filled(template, text=body):
    """The template's lines, with a chapter's text for each @."""
    pieces = template.replace("|", "\n\n").split("@")
    return "".join(piece + text(n) for n, piece in enumerate(pieces[:-1])) + pieces[-1]


@pytest.fixture
def split(tmp_path):
    def split(text, encoding="utf-8"):
        (tmp_path / "book.txt").write_bytes(text.encode(encoding))
        return read(tmp_path / "book.txt")[0]

    return split


def each(form, text=SHORT, numbers=(1, 2, 3)):
    return "|".join(f"{form.format(n)}|{text}" for n in numbers)


STORY = "## Chapter 1|@|## Chapter 2|@|## Chapter 3|@"
PLAIN = STORY.replace("## ", "")
AROUND = {
    "fenced outline": f"# Tides|{STORY}|---\n# Outline\n```\n{each('### Chapter {}: Plan', BULLETS)}\n```",
    "outline with a title": (
        f"# Tides|{STORY}|# Outline|# Tides|## Genre|Sea|## Plot|{each('## Chapter {}', BULLETS)}"
    ),
    "outline as long as the story": f"{STORY}|## Story Outline|{each('### Chapter {}', body(7))}",
    "outline in acts": (
        f"{STORY}|# Outline|## Act 1|{each('### Chapter {}', numbers=(1, 2))}|"
        f"## Act 2|{each('### Chapter {}', numbers=(3, 4))}"
    ),
    "outline with an epilogue": f"{STORY}|# Plot Summary|{each('**Chapter {}**')}|**Epilogue:**|{SHORT}",
    "plain outline": f"{PLAIN}|OUTLINE|{each('Chapter {}: Plan')}",
    "outline of one line each": f"{PLAIN}|Outline:|" + "\n".join(f"Chapter {n}: {SHORT}" for n in (1, 2, 3)),
    "unnamed outline": f"{STORY}|---|{each('## Chapter {}: Plan')}",
    "outline of unknown name": f"{STORY}|## Roadmap|{each('### Chapter {}', BULLETS)}",
    "outline of what is to come": f"{STORY}|# Outline|{each('## Chapter {}', numbers=(4, 5, 6))}",
    "outline first": f"# Outline|{each('## Chapter {}', BULLETS)}|# The Story|{STORY}",
    "outline and more": f"{STORY}|# Planning Notes and Outline (2)|{each('## Chapter {}', body(8, 2))}",
    "plain outline first": f"Synopsis|{each('Chapter {}')}|{PLAIN}",
    "outline of titles": (
        f"## Ebb|@|## Flow|@|## Slack|@|## Outline|### Ebb|{SHORT}|### Flow|{SHORT}|### Slack|{SHORT}"
    ),
    "outline of bare numbers": f"1|@|2|@|3|@|Chapter Summaries|{each('{}')}",
    "German outline": f"{PLAIN.replace('Chapter', 'Kapitel')}|Gliederung|{each('Kapitel {}')}",
    "statistics first": (
        f"Work Statistics:\n - Total Words: 333\n - Title: Tides\n - Summary: {SHORT}|---\n# Tides|{STORY}"
    ),
    "author's note": f"{STORY}|### Author’s Note|{SHORT}",
    "note in a paragraph": f"{STORY}|---|**Author's note:** {SHORT} {SHORT} {SHORT}",
    "bold notes": f"{PLAIN}|**Notes**|{SHORT}",
    "notes with headings": f"{STORY}|# Notes for the Next Draft|## Pacing|{SHORT}|## Names|{SHORT}",
    "notes at the chapters' level": f"{STORY}|## Notes|{SHORT}|## Things to Fix|{SHORT}",
    "notes of unknown name": f"{STORY}|## Themes and Motifs|{BULLETS}",
    "profiles": f"## Ebb|@|## Flow|@|## Slack|@|## Character Profiles|### Marit|{SHORT}|### Oona|{SHORT}",
    "notes by chapter": f"{PLAIN}|NOTES|{each('Chapter {}')}",
    "French afterword": f"Chapitre I|@|Chapitre II|@|Chapitre III|@|FIN|Remerciements|{SHORT}",
    "Russian notes": f"Глава 1|@|Глава 2|@|Глава 3|@|Примечания|{SHORT}",
    "typed contents": (
        "Contents|Ebb .... 1\nThe Flow .... 9\nSlack Water .... 17|Ebb|@|The Flow|@|Slack Water|@"
    ),
    "an excerpt from the sequel": (
        f"{STORY}|## Acknowledgements|{SHORT}|## Read on for a preview of Floods|### Chapter 1|{body(8, 1)}"
    ),
}
HEADED = {
    "doubled in bold": "## Chapter 1|**Chapter 1: Ebb**|@|## Chapter 2|**Chapter 2: Flow**|@|## Chapter 3|@",
    "doubled higher": (
        "### Chapter 1|## Chapter 1: Ebb|@|### Chapter 2|## Chapter Two|@|### Chapter 3|# Chapter III|@"
    ),
    "tripled": (
        "# Chapter 1|## Chapter 1|Chapter 1: Ebb|@|# Chapter 2|@|# Chapter 3|## Chapter 3|**Chapter 3**|@"
    ),
    "doubled titles": "# Ebb|# Ebb|@|# Flow|## Flow|@|# Slack|**Slack**|@",
    "doubled prologue": "## Prologue|Prologue: Before|@|## Chapter 1|Chapter 1|@|## Chapter 2|@",
    "always chapter 1 within": (
        "### Chapter 1|Chapter 1: Ebb|@|### Chapter 2|Chapter 1: Flow|@|### Chapter 3|Chapter 1: Slack|@"
    ),
    "one ahead": "Chapter 1|Chapter 2: Ebb|@|Chapter 2|Chapter 3: Flow|@|Chapter 3|Chapter 4: Slack|@",
    "a number twice": "Chapter 1|@|Chapter 2|@|Chapter 2|@",
    "always chapter 1": "Chapter 1: Ebb|@|Chapter 1: Flow|@|Chapter 1: Slack|@",
    "a wild number": "Chapter 1|@|Chapter 22|@|Chapter 3|@",
    "a wild bare number": "I|@|XI|@|III|@",
    "swapped letters": "Chapter One|@|Chatper Two|@|Chapter Three|@",
    "a misspelt number": "Chapter One|@|Chapter Tow|@|Chapter Three|@",
    "a letter for a digit": "Chapter 9|@|Chapter 1O|@|Chapter 11|@",
    "no space": "CHAPTER I|@|CHAPTERII|@|CHAPTER III|@",
    "a slip in the first": "Capter 1|@|Chapter 2|@|Chapter 3|@",
    "a lost word": "Chapter 1|@|2|@|Chapter 3|@",
    "adorned": "🌊 Chapter No. 1|@|🌊 Chapter No. 2|@|🌊 Chapter No. 3|@",
    "letters first": "Letter 1|@|Letter 2|@|Chapter 1|@",
    "spaced out": "C H A P T E R  1|@|C H A P T E R  2|@|C H A P T E R  3|@",
    "numbers and titles": "1 The Quay|@|2 Night Rain|@|3 Low Water|@",
    "German": "Sechstes Kapitel.|@|Siebentes Kapitel.|@|Achtes Kapitel: Die Flut|@",
    "German digits": "1. Kapitel|@|2. Kapitel|@|3. Kapitel – Ebbe|@",
    "German parts": "Erster Teil|Erstes Kapitel|@|Zweites Kapitel|@|Zweiter Teil|Erstes Kapitel|@",
    "French": "CHAPITRE PREMIER|@|CHAPITRE SECOND|@|CHAPITRE TROISIEME|@",
    "French before": "Premier chapitre|@|Deuxième chapitre : la marée|@|Épilogue|@",
    "French Ier": "Chapitre Ier|@|Chapitre II|@|Chapitre III|@",
    "French nineties": "Chapitre quatre-vingt-dix-huit|@|Chapitre quatre-vingt-dix-neuf|@|Chapitre cent|@",
    "Spanish": "CAPITULO DECIMO|@|CAPÍTULO UNDÉCIMO|@|Capítulo décimo segundo. Que trata de la marea|@",
    "Spanish before": "Primer capítulo|@|Segundo capítulo|@|Tercer capítulo|@",
    "Italian": "Capitolo ventesimo|@|Capitolo ventunesimo|@|Capitolo ventiduesimo|@",
    "Italian cardinals": "Prologo|@|Capitolo uno|@|Capitolo due - La marea|@",
    "Russian": "Глава третья|@|Глава четвертая|@|ГЛАВА ПЯТАЯ. Прилив|@",
    "Russian in which": "Глава первая, в которой мы плывём|@|Глава вторая, в которой мы тонем|@|Эпилог|@",
    "Russian parts": "ЧАСТЬ ПЕРВАЯ|I|@|II|@|ЧАСТЬ ВТОРАЯ|I|@",
    "bare ordinals": "Primero|@|Segundo|@|Tercero|@",
}
HAN = {
    "bracketed": "【第一章】潮|@|【第二章 汐】|@|【第三章】|@",
    "square brackets": "[第1章] 潮|@|[第2章] 汐|@|[第3章] 灯|@",
    "corner brackets": "「第一章」潮|@|「第二章」汐|@|『第三章』灯|@",
    "in parentheses": "（一）|@|（二）|@|（三）|@",
    "titled in parentheses": "(1)潮|@|(2)汐|@|(3)灯|@",
    "bracketed digits": "【1】|@|【2】|@|【3】|@",
    "enumerated": "一、潮|@|二、汐来了|@|三、灯|@",
    "circled": "①潮|@|②汐|@|③灯|@",
    "sections in volumes": "卷一 春|第1节 潮|@|第2节 汐|@|卷二 冬|第1节 灯|@",
    "padded": "001 潮|@|002 汐|@|003 灯|@",
    "full width": "第１章　潮|@|第２章　汐|@|第３章　灯|@",
    "in thousands": "第一千零九章 潮|@|第一千零一十章 汐|@|第一千零一十一章 灯|@",
    "volumes": "第一卷 春|第一章 潮|@|第二章 汐|@|第二卷 冬|第一章 灯|@",
    "volume on the line": "第一卷 春 第一章 潮|@|第一卷 春 第二章 汐|@|第二卷 冬 第三章 灯|@",
    "counted twice": "1.第1章 潮|@|2.第2章 汐|@|3.第3章 灯|@",
    "sections": "第一节 潮|@|第二节 汐|@|第三节 灯|@",
    "spaced": "楔　子|@|第 一 章　潮|@|尾　声|@",
    "extras": "引子|@|第一章：潮|@|番外：灯|@",
    "glued extras": "序章潮起|@|第一章潮落|@|番外二灯|@",
    "questions": "第一章 谁来了？|@|第二章 他走了！|@|第三章 灯，灭了。|@",
    "the title first": "潮汐 第一章 潮|@|潮汐 第二章 汐|@|潮汐 第三章 灯|@",
    "traditional": "第一話 潮|@|第二話 汐|@|終章 燈|@|後記|謝謝大家。",
    "an outline": (
        "第一章 潮|@|第二章 汐|@|第三章 灯|@|（全文完）|故事大纲|第一章 潮|他来了。|第二章 汐|他走了。"
    ),
    "a note": "第一章 潮|@|第二章 汐|@|第三章 灯|@|作者有话说：谢谢大家，我们下本再见。",
    "contents": "目录|第一章 潮\n第二章 汐\n第三章 灯|第一章 潮|@|第二章 汐|@|第三章 灯|@",
}
JAPANESE = {
    "episodes": "プロローグ|@|第1話「潮」|@|エピローグ|@|あとがき|ありがとうございました。",
    "bare": "一|@|二|@|三|@",
    "marked": "■第一章　潮|@|■第二章　汐|@|■最終章　灯|@",
    "short": "一章　潮|@|二章　汐|@|三章　灯|@",
    "sono": "その一|@|その二|@|その三|@",
}


def unspaced(found):
    return ["".join(text.split()) for text in found]


@pytest.mark.parametrize("name", [*AROUND, *HEADED])
def test_only_the_story_becomes_chapters(split, name):
    assert [text.removesuffix("\n\n---") for text in texts(split(filled((AROUND | HEADED)[name])))] == THREE


@pytest.mark.parametrize(("name", "text"), [*((n, han) for n in HAN), *((n, kana) for n in JAPANESE)])
def test_chinese_and_japanese_headings(split, name, text):
    found = split(filled((HAN | JAPANESE)[name], text))
    assert unspaced(texts(found)) == unspaced(map(text, range(3)))


@pytest.mark.parametrize("place", [0, 2])
@pytest.mark.parametrize(
    ("heading", "text", "sentence"),
    [
        ("Chapter {}", body, "Chapter four of the manual said nothing about floods."),
        ("Chapter {}", body, "Chapter 4 was missing"),
        ("Chapter {}", body, "Chapter Eleven, the lawyer said, was the only way out."),
        ("Chapter {}", body, "Chapter 4. She read it twice."),
        ("## Chapter {}", body, "Chapter 4, she thought, would be harder."),
        ("Chapter {}", body, "Part two of the plan was simpler."),
        ("Chapter {}", body, "Epilogue, she thought, was too grand a word."),
        ("Chapter {}", body, "Summary: we were lost."),
        ("Chapter {}", body, "Charter 77"),
        ("Chapter {}", body, "Contents: one ledger, wet"),
        ("Kapitel {}", body, "Kapitel vier hatte sie nie gelesen."),
        ("Kapitel {}", body, "Das vierte Kapitel fehlte"),
        ("Chapitre {}", body, "Chapitre quatre, dit-il, et il se tut."),
        ("Capítulo {}", body, "Capítulo aparte merece la tía."),
        ("Глава {}", body, "Глава семьи молчал."),
        ("Глава {}", body, "Глава четвёртая была самой трудной."),
        ("第{}章 潮", han, "第四章的内容他早就忘了。"),
        ("第{}章 潮", han, "第四回合，他又输了！"),
        ("第{}章 潮", han, "第二章写的是什么？"),
        ("第{}章 潮", han, "第四章里有这样一句话："),
        ("第{}章 潮", han, "第一节课下课了"),
        ("第{}章 潮", han, "楔子松了，门也就开了。"),
        ("第{}章 潮", han, "一、二、三，跳！"),
        ("第{}話 潮", kana, "第四話を読んだのは昨日だった。"),
    ],
)
def test_a_sentence_that_begins_like_a_heading_stays(split, heading, text, sentence, place):
    chapters = [f"{text(n)}\n\n{sentence}\n\n{text(7)}" if n == place else text(n) for n in range(3)]
    found = split("\n\n".join(f"{heading.format(n)}\n\n{one}" for n, one in enumerate(chapters, 1)))
    assert unspaced(texts(found)) == unspaced(chapters)


@pytest.mark.parametrize(
    ("template", "count"),
    [
        (f"{STORY}|## Author's Note|{SHORT}|## Epilogue|@", 4),
        (f"Part One|{PLAIN}|Summary|{SHORT}|Part Two|{PLAIN}", 6),
        (f"# Spring|{STORY}|# Notes|{SHORT}|# Winter|{STORY}", 6),
        (f"Part One|{PLAIN}|Part Two|Chapter 1|{SHORT}|Chapter 2|{SHORT}", 5),
        ("# Ebb|@|# The Plan|@|# Outline|@|# Slack|@", 4),
        ("# Ebb|@|# Flow|@|# The Manual|@|Chapter 1|Tie up.|Chapter 2|Bail.|# Slack|@", 4),
        ("## Chapter 1|@|## Chapter 2|@|Chapter 7: Flow|@|## Chapter 3|@", 3),
        (f"{STORY}|## Aftermath|@", 4),
        (f"# Spring|{STORY}|# The Plan|{STORY}", 6),
        ("Chapter 1|@|**Chapter 1 Word Count: 998**|Chapter 2|@|Chapter 2 Word Count: 997|Chapter 3|@", 3),
        ("Chapter 1: Ebb|@|Chapter 1: Ebb (Continued)|@|Chapter 2: Flow|@", 2),
        (f"Chapter 1|@|Chapter 2|@|**Final Chapter Preview**|{SHORT}|Chapter 3|@", 3),
        (f"Chapter 1|@|Chapter 2|{SHORT}|Chapter 3|@", 3),
    ],
)
def test_story_is_not_taken_for_notes(split, template, count):
    found = split(filled(template))
    assert len(found.chapters) == count
    assert all(body(n) in "\n\n".join(texts(found)) for n in range(template.count("@")))


@pytest.mark.parametrize(("encoding", "text"), [("gb18030", han), ("cp932", kana), ("euc_jp", kana)])
@pytest.mark.parametrize("width", [20, 30])
def test_wrapped_chinese_and_japanese_are_joined_without_spaces(split, encoding, text, width):
    whole = filled("第一章|@|第二章|@|第三章|@", text)
    rows = [line[at : at + width] for line in whole.split("\n") for at in range(0, len(line) or 1, width)]
    assert texts(split("\r\n".join(rows), encoding)) == [
        "\n\n".join(map(str.strip, text(n).split("\n"))) for n in range(3)
    ]


def test_a_wrapped_line_that_begins_like_a_heading_stays(split):
    trap = (
        "She put the manual down on the table and went to the window again.\n"
        "Chapter 4 Section 2 had told her nothing that she did not know by\nheart already."
    )
    text = "\n\n".join(textwrap.fill(one, 66) for one in filled(PLAIN).split("\n\n"))
    assert len(split(f"{text}\n\n{trap}").chapters) == 3


def test_aozora_notation_is_not_story(split):
    text = filled("［＃５字下げ］{0}［＃「{0}」は中見出し］|@|".format("潮") * 2, kana).replace(
        "干潟", "｜干潟《ひがた》"
    )
    found = split(f"{text}底本：「潮」", "cp932")
    assert (titles(found), unspaced(texts(found))) == (["潮", "潮"], unspaced([kana(0), kana(1)]))


@pytest.mark.parametrize(
    "headings",
    [
        "Das erste Kapitel|Das zweite Kapitel|Das dritte und letzte Kapitel",
        "Erstes Hauptstück|Zweites Hauptstück|Drittes und letztes Hauptstück",
        "Chapitre premier|Chapitre second|Chapitre troisième et dernier",
        "Capítulo primero|Capítulo segundo|Capítulo tercero y último",
        "Capitolo ventesimoprimo|Capitolo ventesimo secondo|Capitolo vigesimoterzo ed ultimo",
        "Capitolo decimosettimo|Capitolo decimottavo|Capitolo decimonono",
        "Глава IХ|Глава Х|Глава ХІ",  # Typed with Cyrillic letters.
        "Глава первая|Глава вторая|Заключение",
        "第一夜|第二夜|第三夜",
    ],
)
def test_rarer_ways_to_count_chapters(split, headings):
    found = split(filled(headings.replace("|", "|@|") + "|@"))
    assert (titles(found), texts(found), notes(found)) == (headings.split("|"), THREE, [])


@pytest.mark.parametrize(
    "template",
    [
        f"{STORY}|## Note|{SHORT}",
        f"{STORY}|## Themes and Motifs|@|## Where It Might Go|{SHORT}",
        f"{STORY}|## Hinweise für das Lektorat|{SHORT}",
        f"{STORY}|## 字数统计|{SHORT}",
        f"# Ebb|@|# Flow|@|# Slack|@|# Final Thoughts|{SHORT}",
        f"{PLAIN}|Notes and Acknowledgments|{SHORT}",
        f"{PLAIN}|Nachbemerkung|{SHORT}",
    ],
)
def test_closing_notes_are_known_by_a_word_in_their_heading(split, template):
    found = split(filled(template))
    assert texts(found) == THREE
    assert [remark.kind for remark in found.remarks] == ["left_out"]


def test_a_last_chapter_with_no_number_is_kept_and_said(split):
    (remark,) = split(filled(f"{STORY}|## Aftermath|@")).remarks
    assert remark.text.startswith("Kept as chapter 4, though it has no number: 111 words, under “Aftermath”")
    assert texts(split(filled(f"{STORY}|## Afterword|@"))) == THREE
    assert texts(split(filled("# Ebb|@|# Flow|@|# The Last Note|@"))) == THREE
