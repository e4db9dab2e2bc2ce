"""Data sets as their makers and other tools lay them out."""

import base64
import csv
import io
import json
import random
import tracemalloc

import pyarrow as pa
import pytest
from PIL import Image
from pyarrow import feather, parquet

from stepcot import StepcotError
from stepcot.cli import main
from stepcot.data.options import ReadOptions
from stepcot.data.rows import by_image, fingerprint, read_rows

Image.new("RGB", (4, 3), "red").save(buffer := io.BytesIO(), "PNG")
PNG = buffer.getvalue()
URL = "data:image/png;base64," + base64.b64encode(PNG).decode()
HELD = {"bytes": PNG, "path": "elsewhere.png"}
PLAIN = {"image": "a.png", "question": "Sum?"}


def chat(*contents):
    return [{"role": ["user", "assistant"][i % 2], "content": c} for i, c in enumerate(contents)]


LAYOUTS = [
    ({"imgname": "c.png", "query": "Gap?", "label": "3"}, "Gap?"),
    ({"id": "7", "question": "Total?", "answer": "3", "table": "a | b"}, "Total?"),
    (
        {
            "image": "a.png",
            "conversations": [
                {"from": "human", "value": "<image>\nHow many?"},
                {"from": "gpt", "value": "3"},
            ],
        },
        "How many?",
    ),
    ({"images": ["a.png"], "problem": "<image>Find x.", "answer": "3"}, "Find x."),
    ({"image_filename": "a.png", "question": "How many?", "answer": "3"}, "How many?"),
    (
        {"image_1": "a.png", "question": "How many in <image 1>?", "answer": "3"},
        "How many in the image?",
    ),
    (
        {
            "images": ["a.png"],
            "messages": [
                {"role": "user", "content": "<image>How many?"},
                {"role": "assistant", "content": "3"},
            ],
        },
        "How many?",
    ),
    ({"image_id": 42, "question": "How many?", "multiple_choice_answer": "3"}, "How many?"),
    ({"imageId": "a", "question": "Is <image> a 3?", "answer": "3"}, "Is the image a 3?"),
    ({"image": "a.png", "texts": [{"user": "Sum?", "assistant": "3"}]}, "Sum?"),
    ({"image": "a.png", "messages": chat("Sum?\n<image>", "1 + 2 = 3\nAnswer: 3")}, "Sum?"),
    ({"image": "a.png", "messages": chat("Sum?", "4"), "answer": "3"}, "Sum?"),
    (
        {
            "messages": [
                {"role": "system", "content": "Be brief."},
                *chat(
                    [
                        {"type": "image_url", "image_url": {"url": URL}},
                        {"type": "text", "text": "Sum?"},
                    ],
                    "3",
                ),
            ]
        },
        "Sum?",
    ),
    (
        {
            "prompt": chat([{"type": "image", "image": "a.png"}, {"type": "text", "text": "Sum?"}]),
            "solution": "<answer>3</answer>",
        },
        "Sum?",
    ),
    (
        {
            "prompt": chat("<image>Find x."),
            "images": ["a.png"],
            "reward_model": {"style": "rule", "ground_truth": "3"},
        },
        "Find x.",
    ),
]
EMBEDDED = {
    "datasets": {"image": HELD, "question": "Sum?", "answer": "3"},
    "bare bytes": {"image": PNG, "query": "Sum?", "label": ["3"]},
    "MathVista": {
        "image": "images/1.jpg",
        "decoded_image": HELD,
        "question": "Sum?",
        "answer": "3",
    },
    "MMMU": {
        "image_1": HELD,
        "image_2": None,
        "question": "<image 1> Sum?",
        "options": "['2', '3']",
        "answer": "B",
    },
    "EasyR1": {"images": [HELD], "problem": "<image>Sum?", "answer": "3"},
    "verl": {
        "images": [HELD],
        "prompt": chat("<image>Sum?"),
        "reward_model": {"ground_truth": "3"},
    },
    "TRL": {
        "images": [HELD],
        "messages": chat(
            [{"type": "image", "index": 0}, {"type": "text", "text": "Sum?"}],
            [{"type": "text", "text": "3"}],
        ),
    },
}


@pytest.fixture
def read(tmp_path):
    for name in ("a.png", "b.png", "png/c.png", "tables/7.png", "COCO_val2014_000000000042.jpg"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_bytes(PNG)

    def read(*rows, saved="jsonl", **options):
        save(list(rows), tmp_path / "rows", saved)
        return read_rows(tmp_path / "rows", ReadOptions(**options))

    return read


def save(rows, file, form):
    if form == "jsonl":
        file.write_text("".join(json.dumps(row) + "\n" for row in rows))
    elif form == "json":
        file.write_text(json.dumps(rows, indent=1))
    elif form == "csv":
        with file.open("w", newline="") as stream:
            csv.writer(stream).writerows([rows[0], *(row.values() for row in rows)])
    elif form == "arrow":
        table = pa.Table.from_pylist(rows)
        with pa.ipc.new_stream(file, table.schema) as stream:
            stream.write(table)
    else:
        write = parquet.write_table if form == "parquet" else feather.write_feather
        write(pa.Table.from_pylist(rows), file)


@pytest.mark.parametrize("saved", ["jsonl", "json", "csv"])
@pytest.mark.parametrize(("row", "question"), LAYOUTS)
def test_a_layout_in_text(read, row, question, saved):
    (item,), _ = read(row, saved=saved)
    assert (item.question, item.answers, item.problem().image.size) == (question, ("3",), (4, 3))


@pytest.mark.parametrize("saved", ["parquet", "arrow", "feather", "csv"])
@pytest.mark.parametrize("name", EMBEDDED)
def test_a_layout_with_its_images_inside(read, name, saved):
    row = EMBEDDED[name]
    items, _ = read(row, row, saved=saved)
    assert [(i.id, i.question, i.answers, bytes(i.image)) for i in items] == [
        (name, "Sum?", ("3",), PNG) for name in "12"
    ]
    assert len(by_image(items)) == 1 and items[0].problem().image.size == (4, 3)


def test_tabmwp_keys_its_rows_by_their_images(read, tmp_path):
    rows = {"7": {"question": "Total?", "choices": None, "answer": "3", "solution": "Add."}}
    (tmp_path / "problems_dev.json").write_text(json.dumps(rows, indent=2))
    (item,), _ = read_rows(tmp_path / "problems_dev.json")
    assert (item.id, item.image, item.answers) == ("7", tmp_path / "tables" / "7.png", ("3",))


def test_a_folder_of_shards_is_one_file(tmp_path):
    (tmp_path / "data").mkdir()
    for number in range(2):
        rows = [EMBEDDED["datasets"] | {"answer": str(number)}]
        save(rows, tmp_path / "data" / f"test-0000{number}-of-00002.parquet", "parquet")
    assert [(i.id, *i.answers) for i in read_rows(tmp_path)[0]] == [("1", "0"), ("2", "1")]
    save(rows, tmp_path / "data" / "train-00000-of-00001.parquet", "parquet")
    with pytest.raises(StepcotError, match="several splits .*test.*train"):
        read_rows(tmp_path)


def test_each_question_of_a_conversation_is_a_row(read):
    items, _ = read({"id": "x", "image": "a.png", "messages": chat("Sum?", "3", "Gap?", "1")})
    assert [(i.id, i.question, *i.answers) for i in items] == [
        ("x", "Sum?", "3"),
        ("x/2", "Gap?", "1"),
    ]


@pytest.mark.parametrize(
    "row",
    [
        {"messages": chat("Sum?", "It is 4."), "answer": "3"},
        {"messages": chat("Sum?", "3"), "response": "It is 4."},
        {"messages": chat("Sum?", "It is 4."), "response": "It is 4.", "labels": "3"},
        {"prompt": chat("Sum?"), "completion": chat("", "It is 4.")[1:], "ground_truth": 3},
        {"question": "Sum?", "responses": ["It is 4."], "answer": "3"},
    ],
)
def test_a_reply_is_told_from_the_truth(read, row):
    (item,), _ = read(row | {"image": "a.png"}, replies=True)
    assert (item.question, item.reasoning, item.answers) == ("Sum?", "It is 4.", ("3",))


def test_any_column_can_be_named_even_inside_an_object(read, tmp_path):
    row = {"Bild": "old/c.png", "doc": {"Q": "Sum?"}, "answer": "It is 4.", "out": [["3", "5"]]}
    columns = {"image": "Bild", "question": "doc.Q", "reasoning": "answer", "answer": "out.0.0"}
    (item,), _ = read(row, columns=columns, image_folder=tmp_path / "png")
    assert (item.image.name, item.question) == ("c.png", "Sum?")
    assert (item.reasoning, item.answers) == ("It is 4.", ("3",))
    assert read(PLAIN | {"answer": "4"}, columns={"reasoning": "answer"})[0][0].answers == ()
    with pytest.raises(StepcotError, match="column 'truht'.*columns are image, question"):
        read(PLAIN, columns={"answer": "truht"})


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ({"images": ["a.png"] * 5, "question": "Same?"}, "It has 5 images"),
        (PLAIN | {"responses": ["3", "4"]}, "--column reasoning=responses.0"),
        (PLAIN | {"steps": [{"op": "add"}]}, "step is an object with the keys op"),
        (PLAIN | {"question": "<image>"}, "no question"),
    ],
)
def test_a_row_that_cannot_be_used_says_why(read, row, cause):
    _, (bad,) = read(PLAIN, row, replies=True)
    assert cause in bad.reason


def test_steps_may_be_objects(read):
    steps = [{"step": 1, "text": "Peru is 1."}, {"kind": "inference", "content": "Chile is 2."}]
    (item,), _ = read(PLAIN | {"steps": [*steps, {"explanation": "So", "output": "1 + 2 = 3"}]})
    assert [step.text for step in item.steps] == ["Peru is 1.", "Chile is 2.", "So 1 + 2 = 3"]
    assert (item.steps[1].kind, item.marks) == ("inference", ())


@pytest.mark.parametrize(
    "row",
    [
        {
            "question": "<image>\nSum?",
            "response": "All of it.",
            "steps_with_score": [{"step": "One.", "score": 0.0625}, {"step": "Two.", "score": 0.0}],
        },
        {
            "conversations": chat(
                "### Question:\n<image>\nSum?\n\n### Solution Process:\nOne.", "+", "Two.", "-"
            )
        },
        {"question": "Sum?", "steps": [{"text": "One.", "label": 1}, {"text": "Two.", "label": 0}]},
    ],
)
def test_the_scores_of_steps_become_marks(read, row):
    (item,), _ = read(row | {"image": "a.png"})
    assert (item.question, item.marks) == ("Sum?", (True, False))
    assert [step.text for step in item.steps] == ["One.", "Two."]


def test_a_changed_reply_changes_only_the_last_part_of_a_fingerprint(read):
    before, after = (fingerprint(read(PLAIN | {"response": r})[0]).split("-") for r in "34")
    assert before[:2] == after[:2] and before != after


@pytest.mark.parametrize("saved", ["parquet", "jsonl", "csv"])
def test_images_inside_a_file_do_not_stay_in_memory(tmp_path, saved):
    images = [random.Random(seed).randbytes(50_000) for seed in range(200)]
    cells = images if saved == "parquet" else [base64.b64encode(one).decode() for one in images]
    save([PLAIN | {"image": cell} for cell in cells], tmp_path / "rows", saved)
    read_rows(tmp_path / "rows")  # So that imports do not count.
    tracemalloc.start()
    items, _ = read_rows(tmp_path / "rows")
    held, _ = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert held < 1_000_000 and [bytes(item.image) for item in items] == images


def test_any_spoiled_row_is_read_or_reported(read):
    rng = random.Random(0)
    spoilers = [None, 1, 2.5, True, "", "[", [], [[]], [None], {}, [{}], {"a": [1]}, chat(7, {})]
    spoilers += [
        {"text": ["x"]},
        [{"role": []}],
        "{1: 2}",
        "[b'x', ..., 1j]",
        chat([{"text": [1]}]),
    ]
    keys = ["id", "image", "question", "answer", "choices", "steps", "response", "type", "hint"]
    keys += ["messages", "steps_with_score", "A", "B", "answers", "labels", "reward_model"]
    rows = [
        rng.choice(LAYOUTS)[0] | {key: rng.choice(spoilers) for key in rng.sample(keys, 2)}
        for _ in range(1500)
    ]
    for replies in (False, True):
        items, bad = read(*rows, replies=replies)
        assert len({one.row for one in (*items, *bad)}) == len(rows) and len(items) > 500
        fingerprint(items)


def test_a_parquet_file_is_audited(serve, tmp_path):
    rows = [EMBEDDED["verl"] | {"said": f"1 + 2 = {n}\nAnswer: {n}"} for n in (3, 4)]
    save(rows, tmp_path / "rows.parquet", "parquet")
    command = ["audit", str(tmp_path / "rows.parquet"), "--column", "reasoning=said", "--out"]
    assert (
        main([*command, str(tmp_path / "run"), "--server", serve().url, "--scorer", "judge"]) == 0
    )
    lines = (tmp_path / "run" / "predictions.jsonl").read_text().splitlines()
    assert [json.loads(line)["right"]["default"] for line in lines] == [True, False]


def one_row(folder, row, **options):
    (folder / "a.png").write_bytes(PNG)
    (folder / "one.jsonl").write_text(json.dumps(PLAIN | row))
    return read_rows(folder / "one.jsonl", ReadOptions(replies=True, **options))[0][0]


def test_a_reply_beside_its_reasoning_is_kept(tmp_path):
    row = {"reasoning": "1 + 2 = 3", "response": "It is 3."}
    assert one_row(tmp_path, row).reasoning == "<think>1 + 2 = 3</think>\nIt is 3."
    assert one_row(tmp_path, row, columns={"reasoning": "response"}).reasoning == "It is 3."
    item = one_row(tmp_path, {"cot": ["1 + 2 = 3"], "pred": "3"}, columns={"steps": "cot"})
    assert (item.reasoning, item.steps[0].text) == ("", "1 + 2 = 3")


def test_a_step_s_number_is_not_its_text(tmp_path):
    item = one_row(tmp_path, {"steps": [{"step": 1, "reasoning": "1 + 2 = 3"}]})
    assert item.steps[0].text == "1 + 2 = 3"
    with pytest.raises(StepcotError, match="with the keys words"):
        one_row(tmp_path, {"steps": [{"step": 1, "words": "1 + 2 = 3"}]})


def test_what_stands_for_a_missing_value_is_none(tmp_path):
    item = one_row(tmp_path, {"hint": "nan", "A": "2", "B": "3", "C": "nan", "answer": "?"})
    assert (item.question, item.choices, item.answers) == ("Sum?", ("2", "3"), ())
    assert one_row(tmp_path, {"solution": "3"}).answers == ("3",)
    assert one_row(tmp_path, {"solution": None}).answers == ()
    assert one_row(tmp_path, {"solution": "Add 1 and 2."}).answers == ()
