"""Fit the verifier's chances to the tuning parts of the two real sets, and race the ways to do so.

Run `python benchmarks/verifier/fit.py DATA`, with scikit-learn installed. Each way is
cross-validated by image. The figures go to `benchmarks/results/verifier-race.json`.
"""

import json
import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from material import rows_of, steps_of, table_of
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GroupKFold, cross_val_predict

from stepcot.core.agreement import auroc
from stepcot.core.intervals import resampled
from stepcot.text.grading import is_right
from stepcot.verify.claims.examiner import Examiner
from stepcot.verify.claims.signs import WEIGHTS, Signs, answer_signs, chain_signs, step_signs

RACE = Path(__file__).parents[1] / "results" / "verifier-race.json"
MEANING = 0.12  # The encoder's 384 states are scaled down, and so held back more than the signs.
TOLERANCE = 0.05  # ChartQA's.

Example = tuple[str, Signs, np.ndarray, bool]  # The image, the signs, the meaning and the truth.


def examples(data: Path) -> Iterator[tuple[str, Example]]:
    for row in rows_of(data, "chart-captions", "tune"):
        examiner = Examiner(table_of(row["image"]), row["prompt"])
        last = examiner.examine(steps_of(row))
        for one, label in zip((*last.before, last), row["labels"], strict=True):
            yield "step", (row["image"], step_signs(examiner.table, one), one.meaning, label)
    for row in rows_of(data, "chartqa-replies", "tune"):
        examiner = Examiner(table_of(row["image"]), row["question"])
        last = examiner.examine(steps_of(row))
        if last.step.answer:
            right = is_right(last.step.answer, [row["answer"]], (), TOLERANCE)
            yield "answer", (row["image"], answer_signs(examiner, last), np.zeros(0), right)
            for one in last.before:
                yield "chain", (row["image"], chain_signs(one), np.zeros(0), right)


def logistic() -> LogisticRegression:
    return LogisticRegression(C=1.0, max_iter=2000)


def trees() -> HistGradientBoostingClassifier:
    return HistGradientBoostingClassifier(max_depth=3, learning_rate=0.05, min_samples_leaf=15)


def fit(own: list[Example]) -> tuple[dict, dict]:
    """The logistic model's weights, and each way's AUROC."""
    images, signs, meanings, truths = zip(*own, strict=True)
    plain = np.array([list(one.values()) for one in signs])
    inputs = {"signs": plain}
    if len(meanings[0]):
        inputs["signs and the encoder's states"] = np.hstack([plain, MEANING * np.array(meanings)])
    race = {}
    for name, x in inputs.items():
        for way, model in (("logistic", logistic), ("boosted trees", trees)):
            folds = GroupKFold(10, shuffle=True, random_state=0)
            held = cross_val_predict(
                model(), x, truths, groups=images, cv=folds, method="predict_proba"
            )
            race[f"{way} on {name}"] = resampled(auroc, images, held[:, 1].tolist(), truths)
    model = logistic().fit(list(inputs.values())[-1], truths)
    found = model.coef_[0].round(4).tolist()
    weights = {
        "bias": round(model.intercept_[0], 4),
        "signs": dict(zip(signs[0], found, strict=False)),
    }
    if rest := found[plain.shape[1] :]:
        weights["meaning"] = [round(MEANING * weight, 5) for weight in rest]
    return weights, {"n": len(own), "auroc": race}


if __name__ == "__main__":
    found = list(examples(Path(sys.argv[1])))
    fitted = {
        of: fit([one for name, one in found if name == of]) for of in ("step", "chain", "answer")
    }
    WEIGHTS.write_text(json.dumps({of: weights for of, (weights, _) in fitted.items()}) + "\n")
    RACE.write_text(json.dumps({of: race for of, (_, race) in fitted.items()}, indent=1) + "\n")
    for of, (weights, race) in fitted.items():
        print(of, weights["signs"], *race["auroc"].items(), sep="\n  ")
