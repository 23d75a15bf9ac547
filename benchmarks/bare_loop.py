"""The baseline for `whole_run.py`: a run's calls through the bare SDKs, with nothing stored or measured."""

import asyncio
import json
import sys
from pathlib import Path

from anthropic import AsyncAnthropic
from openai import AsyncOpenAI


async def main(stories: int, threads: int, stream: bool) -> None:
    script = json.loads(Path("script.json").read_text())
    writer, judge = AsyncOpenAI(), AsyncAnthropic()
    writing, judging = asyncio.Semaphore(threads), asyncio.Semaphore(threads)

    async def verdict(prompt: str) -> None:
        async with judging:
            messages = [{"role": "user", "content": prompt}]
            reply = await judge.messages.create(
                model="claude-sonnet-4-6", max_tokens=8000, messages=messages, stream=stream
            )
            if stream:
                _ = [event async for event in reply]

    async def turn(messages: list[dict[str, str]]) -> str:
        reply = await writer.chat.completions.create(model="gpt-4.1", messages=messages, stream=stream)
        if stream:
            return "".join([chunk.choices[0].delta.content or "" async for chunk in reply if chunk.choices])
        return reply.choices[0].message.content

    async def story() -> None:
        messages = []
        async with writing:
            for prompt in script["turns"]:
                messages.append({"role": "user", "content": prompt})
                messages.append({"role": "assistant", "content": await turn(messages)})
        await asyncio.gather(*map(verdict, script["verdicts"]))

    await asyncio.gather(*(story() for _ in range(stories)))


if __name__ == "__main__":
    asyncio.run(main(int(sys.argv[1]), int(sys.argv[2]), "--stream" in sys.argv))
