import json

import numpy as np
import pytest
from sklearn.tree import DecisionTreeClassifier

from app.science.features import FEATURES
from app.science.induction import grow_tree
from app.science.tree import Leaf, Split, nodes, predict, tree_from_json, tree_to_json

KEY = Split(
    "symmetry_class",
    1,
    Split("length_um", 25, Leaf("short club", {"short club": 1}), Leaf("long club", {"long club": 3})),
    Leaf("boat", {"boat": 4}),
)


def library(classes=30, each=6, width=5):
    rng = np.random.default_rng(0)
    labels = np.repeat(np.arange(classes), each)
    table = rng.normal(size=(classes, width))[labels] + rng.normal(0, 0.4, (len(labels), width))
    names = [feature.name for feature in FEATURES if not feature.whole][:width]
    return [dict(zip(names, row, strict=True)) for row in table.tolist()], [f"taxon {n}" for n in labels]


def test_a_rule_names_features_units_and_the_specimens_values():
    assert predict(KEY, {"symmetry_class": 1, "length_um": 31.24}).rule() == [
        "IF number of symmetry axes ≤ 1 (this specimen: 1)",
        "AND length > 25 µm (this specimen: 31.2 µm)",
        "THEN long club",
    ]


def test_a_value_is_never_rounded_onto_the_wrong_side():
    assert "this specimen: 25.002 µm" in predict(KEY, {"symmetry_class": 1, "length_um": 25.0021}).rule()[1]


def test_likely_classes_run_from_the_leaf_outwards():
    likely = predict(KEY, {"symmetry_class": 1, "length_um": 10}).likely
    assert dict(likely) == pytest.approx({"short club": 0.6125, "long club": 0.3375, "boat": 0.05})
    assert [label for label, _ in likely] == ["short club", "long club", "boat"]


def test_a_missing_value_weighs_both_branches_and_the_rule_says_so():
    prediction = predict(KEY, {"symmetry_class": 1, "length_um": None})
    assert prediction.label == "long club"
    assert "missing" in prediction.rule()[1]
    assert sum(share for _, share in prediction.likely) == pytest.approx(1)


def test_a_rule_keeps_only_the_tightest_of_like_tests():
    tree = Split("length_um", 50, KEY.low, Leaf("giant", {"giant": 1}))
    assert predict(tree, {"length_um": 9}).rule("Name") == [
        "IF length ≤ 25 µm (this specimen: 9 µm)",
        "THEN Name",
    ]


def test_a_grown_tree_has_pure_leaves_and_survives_json():
    specimens, labels = library()
    grown = grow_tree(specimens, labels)
    tree = tree_from_json(json.loads(json.dumps(tree_to_json(grown), allow_nan=False)))
    assert tree == grown == grow_tree(specimens, labels)
    assert [predict(tree, values).label for values in specimens] == labels
    assert all(len(node.counts) == 1 for node in nodes(tree) if isinstance(node, Leaf))


def test_growing_in_stages_gives_scikit_learns_own_tree():
    specimens, labels = library(classes=60, each=4, width=1)
    whole = DecisionTreeClassifier(criterion="entropy").fit([list(row.values()) for row in specimens], labels)
    sizes = [node.size for node in nodes(grow_tree(specimens, labels))]
    assert sizes == whole.tree_.n_node_samples.tolist()


def test_thresholds_are_round_and_counts_are_whole():
    assert grow_tree([{"length_um": 21.37}, {"length_um": 38.11}], ["a", "b"]).threshold == 30
    assert grow_tree([{"symmetry_class": 1}, {"symmetry_class": 2}], ["a", "b"]).threshold == 1


def test_tiny_values_can_be_told_apart():
    tree = grow_tree([{"hu_5": 1e-14}, {"hu_5": 3e-14}], ["a", "b"])
    assert (tree.feature, tree.threshold) == ("hu_5", 2e-14)


def test_whether_the_scale_is_known_never_decides():
    specimens = [{"length_um": 20.0 + n, "solidity": n % 2} for n in range(10)] + [{"solidity": 0.5}] * 2
    tree = grow_tree(specimens, ["scaled"] * 10 + ["unscaled"] * 2)
    assert predict(tree, {"length_um": 40.0, "solidity": 0.5}).label == "unscaled"
    assert predict(tree, {"length_um": None, "solidity": 1}).label == "scaled"


def test_limits_on_depth_and_leaves():
    specimens, labels = library()
    assert len(list(nodes(grow_tree(specimens, labels, max_depth=4)))) == 31
    assert min(node.size for node in nodes(grow_tree(specimens, labels, min_leaf=5))) == 5


def test_libraries_that_cannot_be_split():
    assert predict(grow_tree([{"solidity": 1}], ["only"]), {}).likely == [("only", 1)]
    assert grow_tree([{"solidity": 1}] * 3, ["a", "b", "b"]) == Leaf("b", {"a": 1, "b": 2})
    assert grow_tree([{}, {}], ["a", "b"]).size == 2


def test_one_specimen_a_class():
    specimens, labels = library(classes=50, each=1)
    assert len(list(nodes(grow_tree(specimens, labels)))) == 99
