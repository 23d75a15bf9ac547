"""Loading what a summary needs at a better time than its first use: while calls are out, or before a fork."""

from longform.stats.bootstrap import t_quantile
from longform.stories.judged import JudgedStory
from longform.stories.measures import RunText
from longform.story import Chapter, Premise, Story


def preload() -> None:
    """Measure a scrap of text, which loads the libraries, word lists and patterns. It takes half a second."""
    t_quantile(0.975, 1)
    chapter = Chapter(1, "The boat was not late, and she went down to the water to meet it. " * 4)
    RunText([JudgedStory(Story(Premise(id="", text=""), 1, 1, chapters=[chapter]))]).profile()
