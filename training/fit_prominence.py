"""Print the weights that best pick, in each training capture, the valve that its label names."""

import numpy as np
from scipy.optimize import minimize
from scipy.special import logsumexp

from app.science.arrays import Floats
from app.science.frames import Pyramid
from app.science.overlap import overlap
from app.vision.networks import Networks
from app.vision.prominence import traits
from app.vision.valves import survey
from training.corpus import training_examples
from training.teach_fields import field_boxes

# A hundred captures cannot settle six weights, so the fit is held near these: central, good, large and whole.
PRIOR = np.array([-5, 8, 0.7, -2, -1, -1.5])
PRIOR_SPREAD = np.array([3, 3, 0.4, 1, 1, 1])


def main() -> None:
    networks, choices = Networks(), []
    named = [box for box in field_boxes() if box.role == "named"]
    for example in training_examples("fields"):
        picture = Pyramid(example.grey())
        valves = survey(picture, networks)
        boxes = [box.frame.corners() for box in named if box.path == example.path]
        meant = [any(overlap(valve.frame.corners(), box) > 0.5 for box in boxes) for valve in valves]
        if any(meant):
            choices.append(
                (np.array([traits(valve, picture.width, picture.height) for valve in valves]), meant)
            )

    def surprise(weights: Floats) -> float:
        misses = sum(logsumexp(rows @ weights) - logsumexp(rows[meant] @ weights) for rows, meant in choices)
        return float(misses + (((weights - PRIOR) / PRIOR_SPREAD) ** 2).sum() / 2)

    weights = minimize(surprise, PRIOR).x
    right = sum(meant[np.argmax(rows @ weights)] for rows, meant in choices)
    print(f"{weights.round(1).tolist()} picks the named valve in {right} of {len(choices)}")


if __name__ == "__main__":
    main()
