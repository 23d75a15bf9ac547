"""Small task files in each benchmark's format."""

import json
from pathlib import Path

from tests.methods.stand_in import criterion

TAGS = ["Editing", "Planning", "Math", "Advice seeking", "Coding & Debugging"]
CATEGORIES = ["数学计算", "逻辑推理", "基本任务", "中文理解", "综合问答", "文本写作", "角色扮演", "专业能力"]


def write(path, records):
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    lines = (json.dumps(record, ensure_ascii=False) for record in records)
    path.write_text("\n".join(lines) if path.suffix == ".jsonl" else f"[{','.join(lines)}]", encoding="utf-8")
    return path


def read(path):
    text = Path(path).read_text(encoding="utf-8")
    return [json.loads(line) for line in text.split("\n") if line] if text[0] == "{" else json.loads(text)


def query(index, *names):
    text, checklist = f"Write notice {index} in 20 words.", [criterion(name) for name in names]
    return {"index": index, "domain1": "Law", "domain2": "通知", "query": text, "checklist": checklist}


def chat(name, tag, *more):
    turns = [("user", "Hello."), ("assistant", "Yes?"), ("user", f"Write on {name} in 20 words.")]
    return {
        "id": f"id-{name}",
        "session_id": name,
        "conversation_input": [{"role": role, "content": text, "toxic": False} for role, text in turns],
        "checklist": ["Is it short?"],
        "primary_tag": tag,
        "secondary_tags": list(more),
    }


def question(number, category):
    return {
        "question_id": number,
        "category": category,
        "subcategory": "翻译" if category == "基本任务" else "",
        "question": f"第{number}题是什么？",
        "reference": "参考。",
        "evidences": None,
    }


def pair(task, baseline, outcome, own="mine", other="theirs", model="me"):
    return {
        "session_id": task,
        "model_A": baseline,
        "model_B": model,
        "winner": "tie" if not outcome else model if outcome > 0 else baseline,
        "extent": abs(outcome),
        "model_outputs": {model: own, baseline: other},
    }


TASKS = {
    "writingbench": [query(1, "Tone", "Length"), query(2, "Tone"), query(3)],
    "wildbench": [chat(f"t{n}", tag) for n, tag in enumerate(TAGS)],
    "alignbench": [question(n, category) for n, category in enumerate(CATEGORIES, 1)],
}


def bench(lf, name, *flags, status=0):
    return lf("bench", name, *flags, "--format", "json", status=status).json


def scores(section):
    return {name: figure["score"] for name, figure in section.items()}
