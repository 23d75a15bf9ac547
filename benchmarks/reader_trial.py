"""Try a real judge under `reader`: on damage across chapters, beside the default rubric, and against people.

    python -m benchmarks.reader_trial FOLDER --judge-model MODEL [--judge-url URL]

It makes about 260 paid calls. They are stored in FOLDER, so a repeat is free. It needs `../shared/data`.

Thirty chapters by five writers each get one kind of damage. Changes are measured without penalties. The
default rubric is not shown a reworded scene or a contradicted fact, and its plan and profiles give away some
of the rest.

For the figures in docs/rubrics.md, the wording and weights were fixed first, and each copy of a strong model
answered 9 to 22 prompts, never two about one story (model-labelled). The mean change under `reader` was -6.7
for a repeated scene, -3.6 for a reworded one, -4.2 for a changed name and -8.5 for swapped chapters, against
-2.6 over all that the default rubric saw. With metaphor at weight 0, 1 and 5, Spearman was 0.70, 0.73 and
0.55 on TTCW, and 0.58, 0.54 and 0.26 on HANNA. The raters of both sets agree only weakly with each other. One
factor held 70% of the variance of the 14 merits, against 85% on 26 other chapters under the default rubric.
"""

import csv
import json
from collections import defaultdict
from dataclasses import replace
from statistics import fmean

from benchmarks.trials import DATA, arguments, import_stories, judge_flags, longform, unpacked
from longform.audit import measures, probes
from longform.audit.across import ACROSS
from longform.audit.options import AuditOptions
from longform.audit.task import AuditTask
from longform.cli.flags import Format
from longform.cli.paying import pay
from longform.display.wording import with_interval
from longform.hashing import digest
from longform.stats.agreement import agreement
from longform.store.folder import RunFolder

WRITERS = ("claude-sonnet-4", "deepseek-ai__DeepSeek-R1", "google__gemma-3-27b-it", "gpt-4o-mini", "gpt-4.1")
EACH_KIND = 6
HANNA_EACH_WRITER = 4


class Trial(AuditTask):
    """An audit that damages one chapter in each of some stories, in one way."""

    def plan(self):
        configs = super().plan()
        left, self.damaged = [pick.place for pick in self._plan.picks], []
        for kind in [*ACROSS] * EACH_KIND:
            probe = next(p for place in left for p in probes.damaged_across(place) if p.version == kind)
            left = [one for one in left if (one.run, one.story) != (probe.place.run, probe.place.story)]
            self.damaged.append(probe)
        pairs = [(probes.original(one.place), one) for one in self.damaged if not probes.is_unseen(one)]
        self._plan = replace(self._plan, probes=[probe for pair in pairs for probe in pair])
        return configs

    def show(self, _):
        rows = [
            measures.VersionScores(
                probe.place.premise,
                {probes.ORIGINAL: probes.original(probe.place).stored(), probe.version: probe.stored()},
            )
            for probe in self.damaged
            if not probes.is_unseen(probe) and isinstance(probe.stored(), float)
        ]
        for kind in *ACROSS, None:
            if (found := measures.sensitivity(rows, kind, ACROSS)).pairs:
                fell = f"{found.fell.value * found.pairs:.0f} of {found.pairs} fell"
                change = with_interval(found.change.value, found.change.ci, "+.1f")
                share = with_interval(found.fell.value, found.fell.ci, ".0%")
                print(f"{self.options.rubric:<9}{found.damage:<19}{fell}, {share}, by {change}")


def ttcw():
    """Each story's id, premise, text and rating: the share of the experts' tests that it passed."""
    passed = defaultdict(list)
    for one in json.loads(unpacked("ttcw/ttcw_annotations.json.gz")):
        passed[one["story_id"]].append(one["binary_verdict"] == "Yes")
    for one in json.loads(unpacked("ttcw/ttcw_short_stories.json.gz")):
        if "NewYorker" not in one["story_id"]:
            yield one["story_id"], one["plot"], one["content"], fmean(passed[one["story_id"]])


def hanna():
    """The same for a few stories by each writer. The rating is the mean of three people's six marks."""
    marks = ("Relevance", "Coherence", "Empathy", "Surprise", "Engagement", "Complexity")
    by_writer = defaultdict(lambda: defaultdict(list))
    for row in csv.DictReader(unpacked("hanna/annotations.csv.gz").splitlines(keepends=True)):
        by_writer[row["Model"]][row["Story ID"]].append(row)
    for stories in by_writer.values():
        for name in sorted(stories, key=digest)[:HANNA_EACH_WRITER]:
            rows = stories[name]
            yield name, rows[0]["Prompt"], rows[0]["Story"], fmean(int(r[m]) for r in rows for m in marks)


def rated(name, stories, folder, judge):
    import_stories(folder, name, ((n, one[1], one[2]) for n, one in enumerate(stories, 1)))
    flags = ("--rubric", "reader", "--runs-dir", folder, "--plots-dir", folder, *judge)
    result = json.loads(longform("judge", name, *flags, "--format", "json"))
    scores = {one["premise"]: one["score"] for one in result["story_results"]}
    pairs = [(scores[str(n)], one[3]) for n, one in enumerate(stories, 1)]
    found = agreement(("reader", name), "stories", pairs, [one[1] for one in stories], same_scale=False)
    print(f"{name}: Spearman {with_interval(found.correlation, found.ci, '.2f')}, {len(pairs)} stories")


def main():
    given = arguments(__doc__)
    folder, url = given.folder, given.judge_url
    for writer in WRITERS:
        longform("import", DATA / "eqbench" / f"{writer}.json.gz", "--run-id", "pub", "--runs-dir", folder)
    runs = [RunFolder(path) for path in sorted(folder.glob("pub_*"))]
    for rubric in "reader", "longform":
        options = AuditOptions(judge_model=given.judge_model, judge_url=url, rubric=rubric, sample=96)
        trial = Trial(runs, options)
        pay(trial, trial.show, Format.text, dry_run=False)
    for name, stories in ("ttcw", ttcw()), ("hanna", hanna()):
        rated(name, list(stories), folder, judge_flags(given))


if __name__ == "__main__":
    main()
