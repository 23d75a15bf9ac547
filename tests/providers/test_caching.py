import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from longform.messages import Message, Request
from longform.providers.prices import parse_price
from longform.providers.settings import marked_messages

RUBRIC, PLAN = "rubric! " * 1280, "a plan. " * 512  # 2,560 and 1,024 tokens.
CLAUDES = ["anthropic:claude-sonnet-4-6", "openrouter:anthropic/claude-sonnet-4.6"]


def judge(client, plan, chapter, **how):
    breaks = (len(RUBRIC), len(RUBRIC + plan))
    return client.ask(
        RUBRIC + plan + chapter, cache="prefix", cache_breaks=breaks, cache_group="g", **how
    ).usage


@pytest.mark.parametrize("spec", [*CLAUDES, "openai:gpt-4.1", "openai:gpt-5.6-sol"])
def test_a_conversation_reads_its_last_turn(client_for, spec):
    client = client_for(spec)
    first = client.once(RUBRIC, cache="conversation")
    second = client.once(RUBRIC, first.text, "Go on.", cache="conversation")
    assert (first.usage.cache_read, second.usage.cache_read) == (0, 2560)


@pytest.mark.parametrize("spec", [*CLAUDES, "openai:gpt-5.6-sol"])
def test_a_judge_shares_two_prefixes_and_does_not_write_the_rest(server, client_for, spec):
    client = client_for(spec)
    usages = [
        judge(client, PLAN, "One" * 99),
        judge(client, PLAN, "Two" * 99),
        judge(client, PLAN.upper(), "1"),
    ]
    assert [(usage.cache_read, usage.cache_write) for usage in usages] == [(0, 3584), (3584, 0), (2560, 1024)]
    assert server.requests[0].prompt == RUBRIC + PLAN + "One" * 99
    assert sum(map(parse_price("3,15,0.3").cost, usages)) == pytest.approx(server.bill.total)


@pytest.mark.parametrize(("hour", "wait", "read"), [(False, 290, 3584), (False, 301, 0), (True, 3500, 3584)])
def test_entries_expire(server, client_for, hour, wait, read):
    client, server.bill.clock.speed = client_for(CLAUDES[0]), 0
    assert judge(client, PLAN, "One", cache_hour=hour).cache_write_hour == (3584 if hour else 0)
    server.bill.clock.advance(wait)
    assert judge(client, PLAN, "Two", cache_hour=hour).cache_read == read


def test_a_short_prefix_is_not_cached(server, client_for):
    client = client_for(CLAUDES[0])
    assert [client.once(PLAN, cache="conversation").usage.cache_read for _ in range(2)] == [0, 0]
    assert server.bill.total == pytest.approx(server.bill.uncached)


def test_an_unknown_endpoint_gets_plain_strings(server, client_for):
    judge(client_for(), PLAN, "One")
    assert "cache" not in str(server.requests[0].body)
    assert isinstance(server.requests[0].body["messages"][0]["content"], str)


def test_no_cache_means_no_write(client_for):
    for spec in (*CLAUDES, "openai:gpt-5.6-sol"):
        assert client_for(spec).once(RUBRIC).usage.cache_write == 0


def test_refused_marks_are_dropped(server, client_for):
    server.refuses = ("cache_control",)
    assert client_for(path="/v1/messages").ask(cache="conversation").dropped == ("cache",)


@settings(derandomize=True, max_examples=60, deadline=None, database=None)
@given(st.text("a \n", max_size=12), st.lists(st.integers(0, 14), max_size=6))
def test_marks_never_change_the_text_or_make_a_blank_block(text, breaks):
    request = Request((Message(role="user", content=text),), cache="prefix", cache_breaks=tuple(breaks))
    content = marked_messages(request, "cache_control")[0]["content"]
    if content != text:
        assert "".join(block["text"] for block in content) == text
        assert all(block["text"].strip() for block in content)
        assert sum("cache_control" in block for block in content) <= 4
