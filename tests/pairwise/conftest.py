import asyncio
import re
from pathlib import Path

import pytest

from longform.messages import ModelId
from longform.store.folder import RunFolder
from longform.store.records import GivenChapter, GivenText, Run
from longform.story import Premise


@pytest.fixture
def write(lf):
    """Store a run whose chapters state their own quality: a number, or a function of premise and chapter."""

    def write(name, quality, premises=range(2), chapters=2, padding=0, unfinished=(), iterations=1):
        listed = [Premise(id=f"{name}{n}", text=f"Premise number {n}.") for n in premises]
        folder = RunFolder(Path("runs", name))

        def chapter(n, iteration, number):
            level = quality(n, number) if callable(quality) else quality
            return GivenChapter(text=f"quality={level} by {name[-1]} {n}.{iteration}" + " filler" * padding)

        async def save():
            async with folder.lock():
                writer = ModelId(provider="imported", name=name)
                folder.save_run(
                    Run(created="", writer=writer, pipeline=None, premises=listed, iterations=iterations)
                )
                for n in premises:
                    for i in range(1, iterations + 1):
                        texts = [chapter(n, i, c) for c in range(1, chapters + (n not in unfinished))]
                        text = GivenText(story=f"{name}{n}.{i}", chapters=texts, expected_chapters=chapters)
                        folder.save_given_text(text)

        asyncio.run(save())

    return write


@pytest.fixture
def fair(api):
    """The stand-in's reply, as a judge who prefers the higher stated quality."""

    def reply(request):
        a, b = (
            sum(map(int, re.findall(r"quality=(\d+)", text)))
            for text in re.findall(r"<text_[ab]-\w+>(.*?)</text_", request.text, re.DOTALL)
        )
        choice = "A=B" if a == b else "AB"[a < b] + "+" * (1 + (abs(a - b) > 4))
        return f'{{"analysis": "Hm.", "choice": "{choice}"}}' if request.schema else f"Hm.\nChoice: {choice}"

    api.reply = reply
    return reply


@pytest.fixture
def compare(lf, fair):
    def compare(*arguments, status=0):
        judge = () if "--judge-model" in arguments else ("--judge-model", "judge")
        return lf("compare", "--pairwise", *judge, "--format", "json", *arguments, status=status)

    return compare
