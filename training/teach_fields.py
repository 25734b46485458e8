"""Outline the valves of the `fields` training captures with the teacher.

`field_boxes.csv` is model-labelled: a vision-language model looked at each capture and gave a rough box for
the valve that the capture's label names (`named`), for every other clear valve (`other`), and for
fragments and blurs that should count neither as valves nor as debris (`unsure`). It then looked at the
teacher's masks and called each `good` or `bad`.
"""

import csv
import math
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from app.science.frames import Frame, Pyramid
from training.corpus import save_outlines, training_examples

MARGIN = (1.3, 1.12)


@dataclass(frozen=True)
class FieldBox:
    key: str
    path: str
    role: str
    mask: str
    frame: Frame


def field_boxes() -> list[FieldBox]:
    with Path(__file__).with_name("field_boxes.csv").open(encoding="utf-8") as sheet:
        rows = list(csv.reader(sheet))[1:]
    return [
        FieldBox(f"{path}#{number}", path, role, mask, Frame(*map(float, numbers)))
        for number, (path, role, mask, *numbers) in enumerate(rows)
    ]


def main() -> None:
    from training.teacher import teach

    pictures = {example.path: Pyramid(example.grey()) for example in training_examples("fields")}
    boxes = [box for box in field_boxes() if box.role != "unsure"]
    views, prompts = [], []
    for box in boxes:
        frame = box.frame
        standing = replace(frame, angle=frame.angle - math.pi / 2, length=frame.breadth, breadth=frame.length)
        view = standing.grown(*MARGIN)
        size = (round(view.length), round(view.breadth))
        views.append((view, size))
        corners = np.sort(view.to_patch(standing.corners()[::2], size), axis=0)
        prompts.append((pictures[box.path].patch(view, size), corners))
    taught = zip(boxes, views, teach(prompts), strict=True)
    save_outlines(
        "fields-taught", {box.key: view.to_picture(found, size) for box, (view, size), (found, _) in taught}
    )


if __name__ == "__main__":
    main()
