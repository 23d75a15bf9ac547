import pytest
from genai_prices import Usage as TheirUsage
from genai_prices import calc_price

from longform.errors import InputError
from longform.messages import ModelId, Usage
from longform.providers.prices import cache_minimum, context_window, find_price, parse_price
from longform.providers.quirks import quirks_of
from longform.providers.routing import identify

LOCAL = "http://localhost:8000/v1"


def price(spec, url=None):
    return find_price(identify(spec, url), url)


def test_sonnet_by_hand():
    sonnet = price("claude-sonnet-4-6")
    usage = Usage(input=10_000, cache_read=4000, cache_write=3000, cache_write_hour=1000, output=1000)
    assert sonnet.cost(usage) == pytest.approx(0.009 + 0.0012 + 0.0075 + 0.006 + 0.015)
    assert sonnet.cost(usage, batch=True) == pytest.approx(sonnet.cost(usage) / 2)
    dearest = Usage(input=10_000, cache_write=10_000, cache_write_hour=10_000, output=16_000)
    assert sonnet.ceiling(10_000, 16_000) == pytest.approx(sonnet.cost(dearest))


@pytest.mark.parametrize("size", [5000, 200_000, 200_001, 300_000])
@pytest.mark.parametrize("spec", ["anthropic:claude-sonnet-4-5", "openai:gpt-5.6-sol", "openai:gpt-4o"])
def test_costs_agree_with_genai_prices_in_every_tier(spec, size):
    vendor, name = spec.split(":")
    usage = TheirUsage(input_tokens=size, cache_read_tokens=2000, output_tokens=700)
    expected = float(calc_price(usage, name, provider_id=vendor).total_price)
    assert price(spec).cost(Usage(input=size, cache_read=2000, output=700)) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("spec", "url", "dollars"),
    [
        ("claude-sonnet-4-20250514", None, 3),
        ("claude-haiku-4-5-20251001", None, 1),
        ("gpt-4.1-2025-04-14", None, 2),
        ("gpt-4o-2024-05-13", None, 5),
        ("anthropic/claude-sonnet-4.6", None, 3),
        ("anthropic/claude-sonnet-4.6", "https://openrouter.ai/api/v1/chat/completions", 3),
        ("anybody/anything:free", None, 0),
        ("claude-sonnet-4-6", LOCAL, 3),
        ("gpt-4.1", LOCAL, 2),
    ],
)
def test_known_prices(spec, url, dollars):
    assert price(spec, url).input == dollars


@pytest.mark.parametrize(
    ("spec", "url"),
    [
        ("claude-sonnet-5-6", None),
        ("claude-sonnet-4-60", None),
        ("gpt-4.1-turbo-max", None),
        ("claude-sonnet-4-6-distill-qwen", LOCAL),
        ("gpt-oss-120b", LOCAL),
        ("openai/gpt-oss-120b", LOCAL),
        ("meta-llama/llama-3.3-70b-instruct", LOCAL),
        ("deepseek-r1", LOCAL),
        ("a/b:free", LOCAL),
    ],
)
def test_no_model_gets_anothers_price_or_window(spec, url):
    assert price(spec, url) is None
    assert context_window(identify(spec, url), url) is None


def test_limits():
    sonnet, old = identify("claude-sonnet-4-6", None), identify("gpt-4-turbo", None)
    assert (context_window(sonnet, None), cache_minimum(sonnet)) == (1_000_000, 2048)
    assert (quirks_of(old.name).output_limit, cache_minimum(old)) == (4096, 1024)
    assert find_price(ModelId(provider="hf", name="a/b"), None).ceiling(9999, 9999) == 0


def test_a_price_from_a_flag():
    assert parse_price("$3, 15,0.3") == parse_price("3,15,0.3,3.75") == price("claude-sonnet-4-6")
    assert parse_price("3,15").cache_read == 3


@pytest.mark.parametrize("text", ["", "3", "3,x", "3,-1", "nan,1", "1,inf", "1,2,3,4,5"])
def test_a_bad_price_is_refused(text):
    with pytest.raises(InputError, match="3,15"):
        parse_price(text)
