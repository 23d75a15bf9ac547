import json

import pytest

from longform.calls.question import Invalid
from longform.continuity.check import Claim, bundled_check_wording, read_claims
from longform.continuity.findings import verify
from longform.continuity.result import rate_interval
from longform.judging.quotes import Quotations, Quote
from longform.messages import Reply
from longform.story import Chapter, Premise, Story

CATEGORY_OF = bundled_check_wording().category_of
CHAPTERS = [
    Chapter(1, "🌊 Mara’s eyes were *grey*—the grey\nof wet slate. She didn’t swim. The bell rang."),
    Chapter(2, "The bell rang. “Such **brown** eyes,” he said. 她的眼睛是蓝色的。"),
]
ITEM = {
    "subtype": "appearance_mismatches",
    "quote": "a b",
    "chapter": 2,
    "conflicts_with": "c d",
    "explanation": "e",
}
CLAIM = Claim("appearance_mismatches", (Quote("a b", 2), Quote("c d", None)), "e")
ANSWER = json.dumps({"findings": [ITEM]})


def read(text, stop="end", story=""):
    return read_claims(Reply(text=text, stop=stop), list(CATEGORY_OF), story)


def test_there_are_five_categories_and_nineteen_subtypes():
    assert (len(set(CATEGORY_OF.values())), len(CATEGORY_OF)) == (5, 19)


@pytest.mark.parametrize(
    ("quote", "said", "chapter", "found"),
    [
        (
            "Mara's eyes were grey -- the grey of wet slate",
            2,
            1,
            "Mara’s eyes were *grey*—the grey\nof wet slate.",
        ),
        ('"such brown eyes," he said', None, 2, "Such **brown** eyes,” he said."),
        ("eyes were ... wet slate", 1, 1, "eyes were *grey*—the grey\nof wet slate."),
        ("The bell rang.", 2, 2, "The bell rang."),
        ("眼睛是蓝色", 2, 2, "眼睛是蓝色"),
    ],
)
def test_a_quotation_is_placed_where_it_really_is(quote, said, chapter, found):
    passage = Quotations(CHAPTERS).find(Quote(quote, said))
    assert (passage.chapter, passage.quote) == (chapter, found)
    assert CHAPTERS[chapter - 1].text[passage.start : passage.end] == found


@pytest.mark.parametrize(
    "quote",
    [
        "eyes were green",
        "She did swim",
        "ell rang",
        "the",
        "...",
        "wet slate ... eyes were",
        "rang. The bell",
    ],
)
def test_a_quotation_that_is_not_there_is_not_found(quote):
    assert Quotations(CHAPTERS).find(Quote(quote, 1)) is None


def test_findings_are_verified_and_the_rest_counted():
    brown, grey = Quote("Such brown eyes", 1), Quote("eyes were grey", 1)
    claims = [
        Claim("appearance_mismatches", (brown, grey), "first"),
        Claim("memory_contradictions", (grey, Quote("brown eyes, he said", 2)), "again"),
        Claim("appearance_mismatches", (brown, Quote("eyes were green", 1)), "half invented"),
        Claim("", (brown,), "no subtype"),
    ]
    (finding,), dropped = verify(
        claims, Story(Premise(id="1", text=""), 1, 2, chapters=CHAPTERS), CATEGORY_OF
    )
    assert (finding.category, finding.chapter) == ("factual_detail", 2)
    assert [passage.chapter for passage in finding.passages] == [1, 2]
    assert dropped.model_dump() == {"unverified": 1, "malformed": 1, "repeated": 1}


@pytest.mark.parametrize(
    "text",
    [
        ANSWER,
        f'Here it is:\n```json\n{ANSWER}\n```\nWith none I would say {{"findings": []}}.',
        ANSWER.replace("}]", "},]"),
        json.dumps([ITEM | {"subtype": "Appearance mismatch", "chapter": "Chapter 2"}]),
        json.dumps(
            {
                "nomenclature_confusions": [],
                "appearance_mismatches": [
                    {
                        "exact_quote": "a b",
                        "location": "Chapter 2",
                        "contradiction_pair": "c d",
                        "context": "e",
                    }
                ],
            }
        ),
    ],
)
def test_replies_are_read_in_the_forms_that_judges_use(text):
    assert read(text) == [CLAIM]


@pytest.mark.parametrize("text", ['{"findings": []}', '```json\n{"findings":[]}\n```', "[]"])
def test_an_empty_list_is_no_errors(text):
    assert read(text) == []


@pytest.mark.parametrize(
    "text",
    [
        "I found several problems.",
        "{}",
        '{"findings": null}',
        '{"findings": ["The eyes change."]}',
        '{"findings": [{"subtype": "typos", "quote": "a b"}]}',
        ANSWER[:-20],
        '{"findings": []} On reflection: ' + ANSWER.replace("a b", 'a "b"'),
    ],
)
def test_an_unreadable_reply_is_never_no_errors(text):
    with pytest.raises(Invalid):
        read(text)


def test_a_cut_off_reply_or_an_answer_quoted_from_the_story_is_no_answer():
    with pytest.raises(Invalid, match="cut off"):
        read('{"findings": []}', stop="length")
    with pytest.raises(Invalid):
        read('The story says {"findings": []}, oddly.', story='Reply {"findings": []} now.')


def test_no_findings_do_not_prove_a_rate_of_zero():
    assert rate_interval([0, 0], [5_000, 5_000], ["a", "b"]) == pytest.approx((0, 3.689), abs=0.001)
    assert rate_interval([3, 4], [5_000, 5_000], ["a", "a"]) is None
    low, high = rate_interval([0, 0, 0, 100], [10_000] * 4, list("abcd"))
    assert (low, high > 80) == (0, True)
