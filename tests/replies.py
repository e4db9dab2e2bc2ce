"""Two models' replies to four questions, and a scorer whose flags are known."""

import json

from PIL import Image

QUESTIONS = [
    {"id": "a", "image": "red.png", "question": "Japan less Peru?", "answer": "31"},
    {"id": "b", "image": "blue.png", "question": "Japan and Peru?", "answer": "55"},
    {"id": "c", "image": "red.png", "question": "How <b>much</b> is Peru?", "answer": "12"},
    {"id": "d", "image": "blue.png", "question": "Which is larger?", "answer": "Japan"},
]
REPLIES = {
    "old": [
        "1. Japan is 43.\n2. Peru is 12.\n3. Answer: 31",
        "1. Japan is 43.\n2. Peru is 21.\n3. Answer: 22",
        "1. Japan is 21.\n2. Answer: 12",
        "",
    ],
    "new": [
        "1. Japan is 43.\n2. Peru is 21.\n3. Answer: 22",
        "1. Japan is 43\n2. Peru is 12.\n3. Answer: 55",
        "Answer: 12",
        "Answer: Japan",
    ],
}
ROWS = [
    asked | {"model": model, "reasoning": reply}
    for model, replies in REPLIES.items()
    for asked, reply in zip(QUESTIONS, replies, strict=True)
]


class Doubter:
    """A step is false if it says 21."""

    def start(self, problem):
        self.problem = problem
        return self

    def score(self, chains):
        return [0.1 if "21" in steps[-1].text else 0.9 for steps in chains]


def write_replies(folder, rows, name="replies"):
    for colour in ("red", "blue"):
        Image.new("RGB", (40, 30), colour).save(folder / f"{colour}.png")
    file = folder / f"{name}.jsonl"
    file.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return file
