"""The files that the manual's examples take their reader to have, in the current folder."""

import gzip
import importlib.util
import json
from pathlib import Path

from tests.bench import samples
from tests.eqbench import their_files
from tests.manuscripts import books
from tests.support.server_replies import prose


def write_all():
    write_texts()
    write_benchmarks()
    books.docx(
        Path("book.docx"),
        "".join(books.paragraph(f"Chapter {n}", "Heading1") + books.paragraphs(n) for n in (1, 2, 3)),
    )
    Path("results").mkdir()
    for name, pack in ("a.json", bytes), ("b.json.gz", gzip.compress):
        runs = their_files.run(their_files.task("1"), their_files.task("2"), run_id=name[0])
        Path("results", name).write_bytes(pack(json.dumps(runs).encode()))


def write_texts():
    for name, words in ("draft.md", 300), ("chapters/1.md", 300), ("novels/1.txt", 4000):
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).write_text(prose(words, name))
    for name in "model-a.jsonl", "model-b.jsonl":
        habit = "It glimmered with a gossamer sheen."
        samples.write(name, [{"id": n, "text": f"{prose(200, name + str(n))} {habit}"} for n in range(10)])
    records = (json.dumps({"text": prose(300, n)}) for n in range(3))
    Path("corpus.jsonl.gz").write_bytes(gzip.compress("\n".join(records).encode()))


def write_benchmarks():
    samples.write("benchmark_all.jsonl", samples.TASKS["writingbench"])
    chats = samples.TASKS["wildbench"]
    samples.write("wildbench.json", chats)
    if importlib.util.find_spec("pyarrow"):
        import pyarrow.parquet

        pyarrow.parquet.write_table(pyarrow.Table.from_pylist(chats), "v2.parquet")
    for model in "mine", "gpt4t":
        answers = [
            {"session_id": c["session_id"], "output": [prose(20, model)], "generator": model} for c in chats
        ]
        samples.write(f"{model}.json", answers)
    judged = {
        "model_id": "mine",
        "answer": "答。",
        "judgment": "{'综合得分': 7}",
        "rating": {"综合得分": 7},
        "score": 7,
    }
    samples.write("results.jsonl", [question | judged for question in samples.TASKS["alignbench"]])
