"""Agreement between two judges, in words."""

from longform.analysis.agreement import Agreement
from longform.report.wording import with_interval


def agreement_in_words(found: Agreement) -> str:
    over = f"{found.items:,} {found.level}"
    if found.correlation is None:
        words = f"no rank correlation over {over}: " + (
            "too few" if found.items < 3 else "one gives all the same score"
        )
    else:
        words = f"rank correlation {with_interval(found.correlation, found.ci, '.2f')} over {over}"
        words += "" if found.ci else ", too few for an interval"
    if found.difference is None:
        return words
    return f"{words}; mean difference {with_interval(found.difference, found.difference_ci, '+.1f')}"
