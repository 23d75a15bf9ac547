
async def write(story):
    town = await story.keep("town", lambda: "Ostrava")
    story.set_plan(await story.ask("plan", f"Plan, in 20 words, in {town}: {story.premise}"))
    for n in range(1, story.chapters + 1):
        draft = await story.ask(f"draft-{n}", f"Write chapter {n} in 30 words.")
        story.add_chapter(await story.ask(f"edit-{n}", f"Revise in 30 words: {draft}", role="editor"))
