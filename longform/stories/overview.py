"""What a run holds, without the slower measures of a full summary."""

from typing import Any

from longform.bench.result import is_benchmark, overall_score
from longform.store.folder import RunFolder
from longform.store.locate import short_name
from longform.stories.judged import load_judged
from longform.stories.measures import mean


def overview(folder: RunFolder) -> dict[str, Any]:
    views = [load_judged(folder, judging.name) for judging in folder.judgings()]
    first = views[0] if views else load_judged(folder)
    return {
        "run": folder.name,
        "created": first.run.created,
        "kind": first.run.kind,
        "test_model": short_name(first.run.writer),
        "written": sum(judged.story.complete for judged in first.stories),
        "total": len(first.stories),
        "judgings": [
            {
                "judging": view.judging.name,
                "judge_model": short_name(view.judging.judge),
                "rubric": view.judging.rubric_name,
                "score": overall_score(view) if is_benchmark(view) else mean(s.score for s in view.scored),
                "scored": len(view.scored),
            }
            for view in views
            if view.judging
        ],
    }
