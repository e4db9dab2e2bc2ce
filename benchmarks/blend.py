"""Average adapters of one line of training, so that a later run does not undo an earlier one.

Run `python benchmarks/blend.py RUN RUN [RUN ...] --out FOLDER`. Each must have gone on from another
of them: the factors of unrelated adapters cannot be averaged.
"""

import argparse
from pathlib import Path

import torch
from safetensors.torch import save_file

from stepcot.core.files import replacing
from stepcot.engine.adapter import WEIGHTS, copy_adapter, load_adapter


def blend(runs: list[Path], out: Path) -> None:
    adapters = [load_adapter(run) for run in runs]
    means = {
        name: torch.stack([adapter.tensors[name].float() for adapter in adapters]).mean(0).half()
        for name in adapters[0].tensors
    }
    copy_adapter(adapters[0].folder, out)
    with replacing(out / WEIGHTS) as partial:
        save_file(means, partial)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("runs", type=Path, nargs="+")
    parser.add_argument("--out", type=Path, required=True)
    blend(**vars(parser.parse_args()))
