"""How often an audit of the default size diagnoses scripted judges as what they are.

Run it from the project's root: `python -m benchmarks.audit_diagnosis [SEEDS]`.

Each judge is audited on 30 generated runs of 12 premises. The noisy sound judges have a standard deviation of
3 points, against damage that is worth 5 to 14.
"""

import sys
import tempfile
from collections import Counter, defaultdict
from pathlib import Path

from longform.audit.options import AuditOptions
from longform.audit.probes import plan_audit
from tests.audit.judges import CASES, JUDGES, audit_offline, diagnosed, make_run

TARGET = 0.9


def main(seeds):
    outcomes = defaultdict(Counter)
    for seed in range(seeds):
        with tempfile.TemporaryDirectory() as runs:
            folder = make_run(seed=seed, runs=Path(runs))
            plan = plan_audit([folder], AuditOptions(judge_model="openai:judge"))
            for index, (character, style) in enumerate(CASES):
                result = audit_offline(plan, JUDGES[character][style], f"{seed} {index}")
                right = diagnosed(character, result.verdict, result.diagnosis)
                outcomes[character]["right" if right else f"{result.verdict} {result.diagnosis}"] += 1
    for character, counts in outcomes.items():
        others = "".join(f"; {count} × {name}" for name, count in counts.items() if name != "right")
        print(f"{character}: {counts['right']} of {counts.total()} (target {TARGET:.0%}){others}")
    return all(counts["right"] >= TARGET * counts.total() for counts in outcomes.values())


if __name__ == "__main__":
    sys.exit(not main(int(sys.argv[1]) if sys.argv[1:] else 30))
