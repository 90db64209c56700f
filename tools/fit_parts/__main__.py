"""Fit the network and the norms that `parts` ships. It needs the `peers` extra.

    python -m tools.fit_parts ICONIFY FONTS

docs/parts.md says where the two folders come from.
"""

import argparse
from pathlib import Path

import numpy as np

from counterform.signals.shape.parts import parameters
from tools.fit_parts import lessons
from tools.fit_parts.artwork import collect
from tools.fit_parts.norms import ordinary_vectors, trait_norms
from tools.fit_parts.student import train_student
from tools.fit_parts.teachers import train_teacher

TEMPERATURES = (0.055, 0.065, 0.07, 0.08)  # one for each teacher


def main() -> None:
    parser = argparse.ArgumentParser(description="Fit what the method `parts` ships.")
    parser.add_argument("iconify", type=Path, help="the unpacked npm package @iconify/json")
    parser.add_argument("fonts", type=Path, help="a folder of TrueType and OpenType fonts")
    parser.add_argument("--output", type=Path, default=parameters.PATH)
    arguments = parser.parse_args()

    artwork = collect(arguments.iconify, arguments.fonts)
    chance = np.random.default_rng(0)
    drawings = lessons.with_frames(list(lessons.trace_all(artwork, chance)), chance)
    views = lessons.make_views(drawings, chance)
    lessons.drop_blanks(drawings, views)
    kin = lessons.find_kin(drawings, views)
    teachers = [train_teacher(drawings, views, kin, heat, chance) for heat in TEMPERATURES]
    weights = train_student(teachers, views, chance)
    halved = {name: values.astype(np.float16) for name, values in weights.items()}
    weights = {name: values.astype(np.float32) for name, values in halved.items()}
    chance = np.random.default_rng(1)
    np.savez_compressed(
        arguments.output,
        allow_pickle=False,
        ordinary=ordinary_vectors(drawings, views, weights, chance),
        traits=trait_norms(artwork, chance),
        **halved,
    )


if __name__ == "__main__":
    main()
