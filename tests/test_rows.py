import base64
import csv
import io
import json
import os
import random

import pytest
from PIL import Image

from stepcot import StepcotError
from stepcot.data import pictures, records
from stepcot.data.options import ReadOptions
from stepcot.data.rows import read_rows

ROWS = [
    {"id": "1", "image": "images/a.png", "question": 'Is the "café", here; open?', "answer": "3"},
    {"id": "2", "image": "images/b.png", "question": "Two\nlines?", "answer": "19.4"},
]
LINES = "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in ROWS)


def table(separator=",", rows=ROWS):
    text = io.StringIO()
    writer = csv.DictWriter(text, list(rows[0]), delimiter=separator, lineterminator="\n")
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue()


@pytest.fixture
def read(tmp_path):
    (tmp_path / "images").mkdir()
    for name in "ab":
        Image.new("RGB", (30, 30), "red").save(tmp_path / "images" / f"{name}.png")

    def read(content, **options):
        (tmp_path / "data").write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_rows(tmp_path / "data", ReadOptions(**options))

    return read


VARIANTS = {
    "json lines": LINES,
    "byte-order mark": LINES.encode("utf-8-sig"),
    "blank lines and CRLF": LINES.replace("\n", "\r\n\r\n"),
    "numeric answers": LINES.replace('"3"', "3.0").replace('"19.4"', "19.4"),
    "json list": json.dumps(ROWS, indent=2),
    "json under a key": json.dumps({"version": 1, "data": ROWS}, indent=2),
    "json in a code fence": f"// Rows\n```json\n{json.dumps(ROWS, indent=2)}\n```\n",
    "json lines with a comment": f"# Rows\n{LINES}",
    "json by id": json.dumps({row["id"]: row for row in ROWS}),
    "objects over several lines": "\n".join(json.dumps(row, indent=2) for row in ROWS),
    "csv": table(),
    "tsv in utf-16": table("\t").encode("utf-16"),
    "csv in big-endian utf-16": ("\ufeff" + table()).encode("utf-16-be"),
    "european excel": ("sep=;\n" + table(";").replace("19.4", "19,4")).encode("cp1252"),
    "title, case and empty rows": "My set\n\n"
    + table().replace("question", " Question ")
    + ",,,\n",
    "old mac line ends": table().replace("\n", "\r"),
    "windows paths": table()
    .replace("images/a", "Images\\A")
    .replace("images/b", "C:\\x\\images\\b"),
}


@pytest.mark.parametrize("name", VARIANTS)
def test_every_way_of_saving_reads_alike(name, read, tmp_path):
    items, bad = read(VARIANTS[name])
    assert bad == []
    assert [(i.id, i.image, i.question, i.answers) for i in items] == [
        (row["id"], tmp_path / row["image"], row["question"], (row["answer"],)) for row in ROWS
    ]


def test_vlmevalkit_with_base64_letters_and_a_shared_image(read, tmp_path):
    data = (tmp_path / "images" / "a.png").read_bytes()
    first = {"index": 7, "image": base64.b64encode(data).decode(), "question": "Which?"}
    first |= {"hint": "Look.", "A": "cat", "B": "dog", "C": "", "answer": "B"}
    second = first | {"index": 8, "image": 7, "hint": "", "A": "", "B": "", "answer": "['x', 'y']"}
    a, b = read(table("\t", [first, second]))[0]
    assert (bytes(a.image), a.question, a.choices, a.answers) == (
        data,
        "Look.\nWhich?",
        ("cat", "dog"),
        ("dog",),
    )
    assert (bytes(b.image), b.choices, b.answers) == (data, (), ("x", "y"))


def test_an_image_folder(tmp_path):
    (tmp_path / "test").mkdir()
    Image.new("RGB", (3, 3)).save(tmp_path / "test" / "a.png")
    (tmp_path / "test" / "metadata.csv").write_text(
        "file_name,question,answer\na.png,How many?,0\n"
    )
    (item,), _ = read_rows(tmp_path)
    assert (item.image.name, item.answers) == ("a.png", ("0",))


def test_bad_rows_are_reported_by_line_and_the_rest_are_kept(read):
    rows = [{"image": "gone.png", "question": "?"}, {"image": "images/a.png"}, 5]
    items, bad = read("{broken\n" + LINES + "\n" + "\n".join(map(json.dumps, rows)))
    assert [item.id for item in items] == ["1", "2"]
    causes = {1: "not valid JSON", 5: "gone.png", 6: "no question", 7: "not a JSON object"}
    assert [row.row for row in bad] == list(causes)
    assert all(causes[row.row] in row.reason for row in bad)


def test_an_unclosed_quote_spoils_one_row(read):
    items, bad = read('image,question\nimages/a.png,"Why?\nimages/b.png,How?\nimages/b.png,a,b\n')
    assert ([item.question for item in items], [row.row for row in bad]) == (["How?"], [2, 4])


def test_rows_with_one_id_are_both_kept(read):
    assert [item.id for item in read(LINES.replace('"2"', '"1"'))[0]] == ["1", "1#2"]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "is empty"),
        ("a,b\n1,2", "'question'"),
        ("question\nWhy?", "'image'"),
        (b"PK\x03\x04", "Excel"),
        ('[{"image": ', "not valid JSON"),
        ("[]", "no usable row"),
        ("bild,frage\na.png,Warum?", r"--column question=NAME.*\(bild, frage\)"),
        ('{"image": "a.png", "frage": "Warum?"}', r"\(frage\), give --column question=NAME"),
        (b"PAR1 and no more", "cut short or damaged"),
        (table().encode("utf-16-le"), "--encoding"),
    ],
)
def test_an_unusable_file_names_its_cause(content, cause, read):
    with pytest.raises(StepcotError, match=cause):
        read(content)


def test_any_text_survives_a_table(read):
    rng = random.Random(0)
    for _ in range(100):
        texts = ["".join(["a", *rng.choices(',;\t|"\n é{[\\', k=6), "z"]) for _ in range(3)]
        rows = [{"image": "images/a.png", "question": text} for text in texts]
        assert [item.question for item in read(table(rng.choice(",;\t|"), rows))[0]] == texts


@pytest.mark.parametrize(
    "content",
    [
        'image,question,answer\na.png,"Why?,3\nb.png,How?,4\na.png,Is it 5",6\n',
        'image,question,answer\na.png,"Why, then?,3\nb.png,How?,4\na.png,",6\n',
        'question\timage\n"Why?\ta.png\nHow?\tb.png\nIs it 5"\ta.png\n',
    ],
)
def test_a_later_quote_does_not_merge_rows(read, content):
    items, bad = read(content)
    assert (bad[0].row, items[0].row, items[0].question) == (2, 3, "How?")
    assert "never closed" in bad[0].reason


@pytest.mark.parametrize("encoding", ["cp1251", "koi8-r", "utf-16-le", "shift_jis"])
def test_another_encoding_is_named_by_the_user(read, encoding):
    content = "image,question\na.png,Сколько?\n".encode(encoding)
    assert read(content, encoding=encoding)[0][0].question == "Сколько?"
    with pytest.raises(StepcotError, match="not text in utf-8: name its encoding with --encoding"):
        read(content + b"\xff", encoding="utf-8")


def test_a_file_that_is_not_unicode_says_how_it_was_read(read, capsys):
    read("image,question\na.png,Сколько?\n".encode("cp1251"))
    assert (
        "read as cp1252. If it is in another encoding, give --encoding" in capsys.readouterr().err
    )


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_a_long_file_s_encoding_does_not_depend_on_where_its_start_ends(
    read, monkeypatch, encoding
):
    for size in range(20, 60, 4):
        monkeypatch.setattr(records, "_SAMPLE_BYTES", size)
        (item,), _ = read(f"image,question\na.png,{'é€😀' * 9}\n".encode(encoding))
        assert item.question == "é€😀" * 9


def test_no_folder_is_listed_twice_for_missing_images(read, monkeypatch):
    listed, real = [], os.listdir
    monkeypatch.setattr(pictures.os, "listdir", lambda at: listed.append(at) or real(at))
    missing = "".join(f"images/{number}.png,Why?\n" for number in range(50))
    items, bad = read(f"image,question\n{missing}IMAGES/B.PNG,Why?\n")
    assert (len(items), len(bad)) == (1, 50) and 0 < len(listed) == len(set(listed))


def test_one_question_is_asked_of_a_folder_s_images_and_of_rows_that_have_none(tmp_path):
    (tmp_path / "May").mkdir()
    for name in ("b.JPG", "May/a é.png", "._b.JPG"):
        Image.new("RGB", (8, 8)).save(tmp_path / name, "PNG")
    options = ReadOptions(question="Total?")
    rows, bad = read_rows(tmp_path, options)
    assert [(row.id, row.question) for row in rows] == [("May/a é", "Total?"), ("b", "Total?")]
    assert rows[0].image == tmp_path / "May" / "a é.png" and not bad
    (tmp_path / "sums.csv").write_text("image,answer\nb.JPG,4\n")
    (tmp_path / "own.csv").write_text("image,question\nb.JPG,Date?\nb.JPG,\n")
    assert [row.answers for row in read_rows(tmp_path / "sums.csv", options)[0]] == [("4",)]
    asked = [row.question for row in read_rows(tmp_path / "own.csv", options)[0]]
    assert asked == ["Date?", "Total?"]
