"""Make slop/data/usual, the rates that a profile holds words to outside English, from a novel each.

python benchmarks/usual_rates.py [DATA]
"""

import sys
import textwrap
from collections import Counter, defaultdict
from pathlib import Path
from statistics import median

import slop_data
from language_accuracy import paragraphs_of
from slop_chinese import records

import slop
from slop.derive import modern_frequency, usage_in
from slop.telling import USUAL_RATES, spelling, telling_words

UNLISTED_USES = 2
COMMON = 30e-6
HEADER = """\
# Uses per million words in one public-domain novel, then the words with that rate; * is any other word.
# In Chinese a common word has the median model's rate in WritingPreferenceBench (ODC-BY), if that is higher.
# Made by benchmarks/usual_rates.py.
"""


def modern_chinese(data):
    """The median model's rate of each word that is common today, which a novel of 1921 cannot know."""
    modern, models = modern_frequency("zh"), []
    for path in sorted((data / "wpb-chinese").glob("*.stories.jsonl.gz")):
        models.append(usage_in("zh", [(key, row["predict0"]) for key, row in records(path).items()]))
    common = (word for word in models[0].counts if " " not in word and modern(word) > COMMON)
    return {word: 1e6 * median(model.rate(word) for model in models) for word in common}


def table(text, code, raised):
    own = [(spelling(text, at), text.raw[text.starts[at]].islower()) for at in telling_words(text, code)]
    # A novel's cast is no part of its language. In German, or without capitals, it cannot be told apart.
    ordinary = {word for word, lower in own if lower or code in ("de", "zh", "ja")}
    rates = {word: 1e6 * n / len(text) for word, n in Counter(w for w, _ in own if w in ordinary).items()}
    least = 1e6 * UNLISTED_USES / len(text)
    by_rate = defaultdict(list, {round(least): ["*"]})
    for word in sorted(rates | raised):
        if (rate := max(rates.get(word, 0), raised.get(word, 0))) > least:
            by_rate[round(float(f"{rate:.2g}"))].append(word)
    return HEADER + "".join(
        f"{rate}\t{line}\n"
        for rate, words in sorted(by_rate.items(), reverse=True)
        for line in textwrap.wrap(" ".join(words), 100, break_long_words=False, break_on_hyphens=False)
    )


if __name__ == "__main__":
    data = Path(sys.argv[1]) if sys.argv[1:] else slop_data.DEFAULT
    USUAL_RATES.mkdir(exist_ok=True)
    for path in sorted((data / "novels-world").glob("*.gz")):
        code = path.name[:2]
        text = slop.Text("\n\n".join(paragraphs_of(path)), code)
        raised = modern_chinese(data) if code == "zh" else {}
        (USUAL_RATES / f"{code}.tsv").write_text(table(text, code, raised), encoding="utf-8")
