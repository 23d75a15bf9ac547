"""A form always comes back whole, with the options that the model really prefers."""

import json
import math
import re

import pytest

from longform.messages import Choice
from longform.providers.base import ProviderError

pytestmark = pytest.mark.hf

SCORES = tuple(str(score) for score in range(21))
VERDICT = (Choice("Analysis: "), *(Choice(f"\nCriterion {letter}: ", SCORES) for letter in "ABCDEFGHIJKLMNO"))


@pytest.mark.parametrize("number", ["1", "15", "2", "20", "7"])
def test_a_real_model_can_give_any_score(smol, number):
    form = (Choice("The number on the door is ", SCORES),)
    reply = smol(f"The number on the door is {number}. What is the number on the door?", form=form)
    assert reply.text == f"The number on the door is {number}"


@pytest.mark.parametrize("best_only", [False, True])
def test_an_option_is_not_favoured_for_being_the_start_of_others(best_only):
    import torch

    from longform.providers.hf_form import option_odds

    class Model:
        def peek(self, path):
            assert path == (1,)
            return torch.tensor([0.45, 0.0, 0.45, 0.1]).log()

    first = torch.tensor([0.05, 0.6, 0.35, 0.0]).log()
    odds = option_odds(Model(), first, [(0,), (1,), (2,), (1, 0), (1, 2)], best_only=best_only)
    assert odds.index(max(odds)) == 2
    if not best_only:
        assert [math.exp(each) for each in odds] == pytest.approx([0.05, 0.06, 0.35, 0.27, 0.27])


@pytest.mark.parametrize("max_tokens", [1, 150])
def test_a_verdict_is_whole_at_any_limit(tiny, client, architecture, max_tokens):
    ask = client(tiny(architecture))
    reply = ask("Judge.", form=VERDICT, max_tokens=max_tokens, sampler={"temperature": 1, "seed": 0})
    assert re.fullmatch(r"Analysis: .*(\nCriterion [A-O]: (1?\d|20)){15}", reply.text)
    assert reply.stop == "end"
    assert reply.usage.output <= reply.sent["max_tokens"] <= 150
    assert reply.text.startswith("Analysis: \n") == (max_tokens == 1)


def test_a_verdict_takes_few_passes_and_ignores_penalties(tiny, client):
    ask = client(tiny())
    plain = ask("Judge.", form=VERDICT[1:])
    passes = []
    ask.engine.model.register_forward_pre_hook(lambda *_: passes.append(1))
    penalised = ask(
        "Judge.", form=VERDICT[1:], sampler={"no_repeat_ngram_size": 1, "repetition_penalty": 9.0}
    )
    assert penalised.text == plain.text
    assert len(passes) <= 1 + 3 * 15


def test_free_text_is_safe_inside_json(smol):
    form = (Choice('{"line": "'), Choice('", "good": ', ("true", "false")), Choice("}", ("",)))
    reply = smol('Write a poem of three lines, with "quoted" words.', form=form, max_tokens=40, schema={})
    assert json.loads(reply.text)["line"]
    assert reply.dropped == ()


def test_a_form_that_cannot_fit_the_window_is_an_overflow(tiny, client):
    with pytest.raises(ProviderError) as failure:
        client(tiny())("word " * 950, form=VERDICT)
    assert failure.value.fault == "overflow"


def test_sentencepiece_adds_no_space_in_mid_reply():
    from tokenizers import Tokenizer, models, pre_tokenizers
    from transformers import PreTrainedTokenizerFast

    from longform.providers.hf_chat import Chat

    pieces = Tokenizer(models.BPE({piece: i for i, piece in enumerate("▁\n15")}, []))
    pieces.pre_tokenizer = pre_tokenizers.Metaspace()
    tokenizer = PreTrainedTokenizerFast(tokenizer_object=pieces, chat_template="{{ messages }}")
    assert tokenizer.encode("15") == [0, 2, 3]
    assert Chat(tokenizer, set()).continuation("15") == [2, 3]
