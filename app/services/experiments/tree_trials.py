"""Fischer's experiments: table 2, the leave-one-out rate and figure 6."""

from dataclasses import dataclass
from functools import partial
from hashlib import sha256
from heapq import nsmallest
from itertools import combinations

import numpy as np

from app.science.arrays import Mask
from app.science.examples import COLUMN, Examples
from app.science.glossary import GROUPS, PAPER_GROUPS, Group, in_groups
from app.science.induction import Growth, grow_tree
from app.science.tree import node_count
from app.science.trials import Accuracy, k_fold, left_out_is_right
from app.services.experiments.library import Library, sample
from app.services.experiments.progress import Progress
from app.services.trees.names import Level
from app.services.trees.training import DEFAULT_GROUPS, Recipe, training_set

STAGES = 5
# The paper's library had 82 classes, of ten samples at most.
PAPER_CLASSES, PAPER_CLASS_SIZE = 82, 10
MAX_LEFT_OUT = 1000
MAX_CROSS_VALIDATED = 5000
FOLDS, CURVE_FOLDS = 5, 10
PAPER_GROWTH = Growth(in_groups(*PAPER_GROUPS), plain=True)
PAPER_TABLE: dict[frozenset[str], tuple[int, int]] = {
    frozenset(groups.split()): figures
    for groups, figures in {
        "symmetry": (380, 6),
        "moments": (16, 535),
        "fourier": (7, 391),
        "geometry": (26, 431),
        "texture": (24, 627),
        "fourier symmetry": (0, 427),
        "fourier moments": (1, 373),
        "fourier geometry": (0, 383),
        "fourier texture": (0, 389),
        "fourier moments symmetry": (1, 408),
        "fourier moments geometry": (1, 355),
        "fourier moments texture": (0, 373),
        "fourier moments geometry symmetry": (0, 386),
        "fourier moments geometry texture": (0, 359),
        "fourier moments geometry symmetry texture": (0, 381),
    }.items()
}


@dataclass(frozen=True)
class Induction:
    """A row of table 2, for the paper's plain tree. The paper's own figures are for its 468 images."""

    groups: tuple[Group, ...]
    errors: int
    nodes: int
    cross_validated: Accuracy
    paper_errors: int | None
    paper_nodes: int | None


@dataclass(frozen=True)
class Recognition:
    """The rates on unseen specimens of the tree that Frustule grows, and of the paper's tree and features."""

    level: Level
    least_samples: int
    classes: int
    specimens: int
    method: str
    default_tree: Accuracy
    papers_tree: Accuracy


@dataclass(frozen=True)
class TreeResults:
    """`drawn` are the taxa of a library of the paper's size, on which all but `whole_library` is measured."""

    drawn: list[str]
    with_scale: int
    table_2: list[Induction]
    drawn_taxa: Recognition | None
    genera_of_ten: Recognition | None
    whole_library: Recognition | None
    by_samples: list[Recognition]


def try_trees(library: Library, seed: int, progress: Progress) -> TreeResults:
    species, genera = (_examples(library, level) for level in ("species", "genus"))
    trial = partial(_recognition, Growth(in_groups(*DEFAULT_GROUPS[library.collection.subject])), seed)
    drawn: dict[Level, Examples] = {"species": _drawn(species, seed), "genus": _drawn(genera, seed)}
    whole = _at_least(species[sample(np.arange(len(species)), MAX_CROSS_VALIDATED, seed)], 2)
    table = _table_2(drawn["species"], library.collection.subject, seed, progress)
    curve = [
        (level, least)
        for level, examples in drawn.items()
        for least in np.unique(examples.class_sizes).tolist()
        if least
    ]
    points = (
        trial(level, _at_least(drawn[level], least), CURVE_FOLDS, Progress())
        for level, least in progress.stage("Rate against samples per class", curve)
    )
    return TreeResults(
        drawn=list(drawn["species"].counts()),
        with_scale=int(np.isfinite(drawn["species"].table[:, COLUMN["length_um"]]).sum()),
        table_2=table,
        by_samples=[point for point in points if point],
        drawn_taxa=trial("species", drawn["species"], None, progress),
        genera_of_ten=trial("genus", _at_least(drawn["genus"], PAPER_CLASS_SIZE), None, progress),
        whole_library=trial(
            "species",
            whole if len(whole) > len(drawn["species"]) else whole[np.arange(0)],
            FOLDS if len(whole) > MAX_LEFT_OUT else None,
            progress,
        ),
    )


def _examples(library: Library, level: Level) -> Examples:
    """Labelled by name, so that a seed draws the same classes whatever their ids."""
    found = training_set(library.store, library.collection, Recipe(level=level))
    names = [*map(found.naming.name, found.examples.names)]
    return Examples.of(found.examples.table, [names[at] for at in found.examples.classes.tolist()])


def _drawn(examples: Examples, seed: int) -> Examples:
    """A class's lot depends on its name and the seed alone, so a growing library keeps most of its draw."""
    testable = np.flatnonzero(examples.class_sizes > 1).tolist()
    classes = nsmallest(
        PAPER_CLASSES, testable, key=lambda at: sha256(f"{seed} {examples.names[at]}".encode()).digest()
    )
    members = [sample(np.flatnonzero(examples.classes == each), PAPER_CLASS_SIZE, seed) for each in classes]
    return examples[np.concatenate([np.arange(0), *members])]


def _at_least(examples: Examples, least: int) -> Examples:
    return examples[examples.class_sizes[examples.classes] >= least]


def _table_2(examples: Examples, subject: str, seed: int, progress: Progress) -> list[Induction]:
    combined = [groups for size in range(1, 6) for groups in combinations(PAPER_GROUPS, size)]
    combined += [*((group,) for group in GROUPS if group not in PAPER_GROUPS), DEFAULT_GROUPS[subject]]
    rows = []
    for groups in progress.stage("Combinations of features", combined if len(examples) else []):
        grow = partial(grow_tree, growth=Growth(in_groups(*groups), plain=True))
        tree, rate = grow(examples), Accuracy.of(k_fold(examples, grow, FOLDS, seed))
        errors = int(np.count_nonzero(~examples.named_rightly(tree)))
        rows.append(
            Induction(
                groups, errors, node_count(tree), rate, *PAPER_TABLE.get(frozenset(groups), (None, None))
            )
        )
    return rows


def _recognition(
    growth: Growth, seed: int, level: Level, examples: Examples, folds: int | None, progress: Progress
) -> Recognition | None:
    """By leave-one-out, unless `folds` are given. None with fewer than two classes."""
    sizes = examples.class_sizes[examples.class_sizes > 0]
    growths = [growth, PAPER_GROWTH] if len(sizes) > 1 else []
    outcomes: Mask | list[Mask]
    if folds:
        outcomes = [
            k_fold(examples, partial(grow_tree, growth=each), folds, seed)
            for each in progress.stage("Cross-validating trees", growths)
        ]
    else:
        rows = progress.stage("Trees by leave-one-out", range(len(examples)))
        outcomes = np.array([[left_out_is_right(examples, each, row) for each in growths] for row in rows]).T
    if not growths:
        return None
    method = f"{folds}-fold" if folds else "leave-one-out"
    return Recognition(
        level, int(sizes.min()), len(sizes), len(examples), method, *map(Accuracy.of, outcomes)
    )
