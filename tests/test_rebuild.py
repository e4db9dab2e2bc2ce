"""The rebuild's recipes, its resuming, the split of the sets, and the ablation's arithmetic."""

import json
import re
import runpy
import shlex
from pathlib import Path

import pytest
import torch
from safetensors import safe_open
from safetensors.torch import save_file

from stepcot import StepcotError
from stepcot.cli.arguments import parser
from stepcot.evaluate.figures.shipped import RUNS
from stepcot.runs import PREDICTIONS, SUMMARY, Run

ROOT = Path(__file__).parent.parent


@pytest.fixture
def public(tmp_path, script):
    rows = [{"id": str(n), "image": f"images/{n // 2}.png", "author": "human"} for n in range(40)]
    rows[0]["author"] = "augmented"
    files = [f"{folder}/items.jsonl" for folder in script("sets").FOLDERS.values()]
    files += [
        f"{folder}/items.jsonl" for folder in ("coco-train", "receipts-train", "receipts-test")
    ]
    for file in (*files, "coco-train/boxes.jsonl"):
        script("sets").write(tmp_path / "data" / file, rows)
    script("sets").split(tmp_path / "data", tmp_path / "sets")
    for name in ("reports-train", "reports-tune", "reports-test", "everyday-test"):  # `draw_sets`
        (tmp_path / "sets" / f"{name}.jsonl").touch()
    return tmp_path / "sets"


@pytest.mark.parametrize("file", sorted(ROOT.glob("benchmarks/*.py")), ids=lambda file: file.stem)
def test_a_script_s_imports_hold(script, file):
    assert runpy.run_path(str(file))["__doc__"]


def test_a_comparison_pools_sets_that_share_ids(script, tmp_path):
    marks = {"a1": "100", "a2": "0", "b1": "01", "b2": "1"}
    for name, rights in marks.items():
        costs = {"steps": {"tokens": 10, "seconds": 1}}
        rows = [
            {"id": n, "image": f"{name[1]}-{n}", "right": {"default": int(right)}, "costs": costs}
            for n, right in enumerate(rights)
        ]
        Run(tmp_path / name).rewrite(PREDICTIONS, rows)
    before, after = (script("compare").read(f"{tmp_path / s}1,{tmp_path / s}2") for s in "ab")
    found = script("compare").measure("default", after, before)
    assert (found["accuracy"]["mean"], found["tokens"]) == (0.6667, 10)
    assert [found["gain"][key] for key in ("mean", "n", "won", "lost")] == [0.3333, 3, 2, 1]


def test_the_parts_of_a_set_share_no_image(script, public):
    tune, test = (script("sets").read(public / f"chartqa-{p}.jsonl") for p in ("tune", "test"))
    assert sorted(int(row["id"]) for row in tune + test) == list(range(1, 40))
    assert len(test) > len(tune) > 0
    assert not {row["image"] for row in tune} & {row["image"] for row in test}


@pytest.mark.parametrize("preset", ["small", "full"])
def test_each_stage_parses_and_needs_only_what_came_before(script, public, preset):
    made = [f"sets/{file.name}" for file in public.iterdir()] * (preset == "full")
    for stage in getattr(script("recipes"), preset)():
        verb, *words = shlex.split(stage.command)
        if verb.endswith(".py"):
            assert (ROOT / "benchmarks" / verb).exists()
        elif verb not in ("copy", "average", "head"):
            assert parser().parse_args([verb, *words, "--out", stage.target]).run
        for needed in re.findall(r"(?:sets|training|weights|results)/[\w./-]+", stage.command):
            assert any(Path(needed).is_relative_to(one) for one in made), needed
        assert stage.target not in made
        made.append(stage.target)


def test_the_recipe_has_the_settings_of_the_shipped_runs(script):
    stages = list(script("recipes").full())
    studied = {run for run in RUNS if "ppo/" in run or "rewards/" in run}  # By `learning.py`.
    assert {stage.target for stage in stages} >= RUNS - studied
    for stage in stages:
        if stage.target in RUNS:
            asked = vars(parser().parse_args([*shlex.split(stage.command), "--out", "x"]))
            run = Run(ROOT / "assets" / stage.target)
            kept = run.header["settings"]
            for name in {*kept} & {
                "model",
                "images",
                "drills",
                "questions",
                "rate",
                "n",
                "tolerance",
            }:
                assert asked[name] in (None, kept[name]), stage
            if asked.get("limit"):
                assert run.read(SUMMARY)["questions"] == asked["limit"], stage


def test_a_rebuild_goes_on_from_the_stage_that_failed(script, tmp_path):
    rebuild, stage = script("rebuild").rebuild, script("recipes").Stage
    stages = [stage("sets/a", "data generate --images 1"), stage("weights/b", "copy later")]
    (tmp_path / "sets" / "partial-a" / "images").mkdir(parents=True)
    with pytest.raises(OSError, match="later"):
        rebuild(tmp_path, stages)
    written = (tmp_path / "sets" / "a" / "items.jsonl").stat().st_mtime_ns
    Run(tmp_path / "later").write("card.md", "text")
    rebuild(tmp_path, stages)
    assert (tmp_path / "sets" / "a" / "items.jsonl").stat().st_mtime_ns == written
    assert list(json.loads((tmp_path / "rebuild.json").read_text())) == ["sets/a", "weights/b"]
    with pytest.raises(StepcotError, match="another recipe"):
        rebuild(tmp_path, [stage("sets/a", "data generate --images 2")])
    for name in ("run.json", SUMMARY, PREDICTIONS):
        for run in ("coco", "unshown"):
            Run(tmp_path / "results" / run).write(name, "{}")
    for name in ("similarity.json", "ablation.json"):
        Run(tmp_path / "results").write(name, "{}")
    script("rebuild").ship(tmp_path, clone := tmp_path / "clone")
    assert sorted(str(file.relative_to(clone).as_posix()) for file in clone.rglob("*.*")) == [
        "assets/results/coco/run.json",
        "assets/results/coco/summary.json",
        "assets/results/similarity.json",
        "benchmarks/results/ablation.json",
        "stepcot/weights/b/card.md",
    ]


def test_adapters_are_averaged_and_keep_the_last_one_s_marks(script, tmp_path):
    rebuild = script("rebuild")
    for name, values in (("a", [1.0, 4.0]), ("b", [2.0, -4.0])):
        (tmp_path / name).mkdir()
        save_file({"w": torch.tensor(values)}, tmp_path / name / rebuild.WEIGHTS, {"from": name})
    rebuild.make(tmp_path, script("recipes").Stage("mean", "average a b"))
    with safe_open(tmp_path / "mean" / rebuild.WEIGHTS, "pt") as mean:
        assert (mean.get_tensor("w").tolist(), mean.metadata()) == ([1.5, 0], {"from": "b"})


def test_the_ablation_pairs_rows_and_counts_the_real_sets_equally(script, tmp_path):
    methods = ("free", "no-arithmetic", "greedy", "majority", "default")
    runs = {"chartqa": ["00111", "11110"], "coco": ["00001", "01111", "00011", "00000"]}
    runs |= {"receipts": runs["chartqa"], "daquar": runs["coco"]}
    others = {"native/chartqa": ["00000", "11111"]}
    for name, marks in (runs | others).items():
        rights = [dict(zip(methods, map(int, row), strict=True)) for row in marks]
        rights = [
            right | {"native": right["default"], "no-repair": right["majority"]} for right in rights
        ]
        rows = [{"id": n, "image": f"{name}{n}", "right": r} for n, r in enumerate(rights)]
        Run(tmp_path / name).rewrite(PREDICTIONS, rows)
        Run(tmp_path / name).write(SUMMARY, {"baseline": "free"})
    found = script("ablation").ablate(tmp_path)
    assert [found["chartqa"]["over native"][key] for key in ("won", "lost")] == [1, 1]
    means = {part: row["mean"] for part, row in found["pooled"].items()}
    assert (means.pop("8 chains"), means.pop("repairs"), means.pop("weights")) == (0, 0, -0.125)
    assert means == {"steps": 0.375, "vote": 0.125, "prm": -0.125, "all": 0.375}
