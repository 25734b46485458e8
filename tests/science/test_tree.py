import json
import math

import numpy as np
import pytest
from sklearn.tree import DecisionTreeClassifier

from app.science.examples import Examples, feature_row
from app.science.glossary import FEATURES
from app.science.grafting import Router, decided_by, grafted, locate, relabelled, without_dead_branches
from app.science.induction import Growth, grow_tree
from app.science.pruning import limited, pruned
from app.science.tree import Leaf, Split, node_count, nodes, predict, tree_from_json, tree_to_json
from app.science.trials import k_fold, left_out_is_right

KEY = Split(
    "symmetry_class",
    1,
    Split("length_um", 25, Leaf("short club", {"short club": 1}), Leaf("long club", {"long club": 3})),
    Leaf("boat", {"boat": 4}),
)
PLAIN = Growth(plain=True)


def examples_of(specimens, labels):
    return Examples.of([feature_row(values) for values in specimens], list(labels))


def grown(specimens, labels, **options):
    return grow_tree(examples_of(specimens, labels), Growth(**options))


def library(classes=30, each=6, width=5, noise=0, unknown=0):
    """`width` features tell the classes apart, and `noise` more do not. A share of values is `unknown`."""
    rng = np.random.default_rng(0)
    labels = np.repeat(np.arange(classes), each)
    table = rng.normal(size=(classes, width))[labels] + rng.normal(0, 0.4, (len(labels), width))
    table = np.column_stack([table, rng.normal(size=(len(labels), noise))])
    table[rng.random(table.shape) < unknown] = np.nan
    names = [feature.name for feature in FEATURES if feature.group == "fourier"][: width + noise]
    specimens = [dict(zip(names, row, strict=True)) for row in table.tolist()]
    return examples_of(specimens, (f"taxon {n}" for n in labels))


def leaves(tree):
    return [node for node in nodes(tree) if isinstance(node, Leaf)]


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


def test_a_renamed_leaf_votes_for_its_new_name():
    tree = grafted(KEY, 3, Leaf("wedge", {"long club": 3}))
    prediction = predict(tree, {"symmetry_class": 1, "length_um": None})
    assert prediction.label == prediction.likely[0][0] == "wedge"
    assert prediction.likely[0][1] > 0.5


@pytest.mark.parametrize("growth", [Growth(), PLAIN], ids=["default", "plain"])
def test_a_grown_tree_has_pure_leaves_and_survives_json(growth):
    examples = library()
    tree = tree_from_json(json.loads(json.dumps(tree_to_json(grow_tree(examples, growth)), allow_nan=False)))
    assert tree == grow_tree(examples, growth)
    assert examples.named_rightly(tree).all()
    assert all(len(leaf.counts) == 1 for leaf in leaves(tree))


def test_the_plain_tree_gains_as_much_at_each_test_as_scikit_learns():
    def information(counts):
        return sum(count * math.log2(sum(counts) / count) for count in counts)

    examples = library(classes=8, each=4)
    tree, router = grow_tree(examples, PLAIN), Router(examples)
    for number in range(node_count(tree)):
        node, path = locate(tree, number)
        if isinstance(node, Split):
            here = examples[router.reaching(path)]
            table = here.table[:, np.isfinite(here.table[0])]
            stump = DecisionTreeClassifier(criterion="entropy", max_depth=1).fit(table, here.classes).tree_
            ours = sum(information(side.counts.values()) for side in (node.low, node.high))
            assert ours == pytest.approx(stump.impurity[1:] @ stump.n_node_samples[1:], abs=1e-4)


def test_a_wide_margin_beats_a_lucky_one():
    lucky, clear = [0.1, 0.3, 0.49, 0.51, 0.7, 0.9], [0.1, 0.11, 0.12, 0.8, 0.81, 0.82]
    specimens = [{"hu_1": one, "hu_2": other} for one, other in zip(lucky, clear, strict=True)]
    assert grown(specimens, "aaabbb").feature == "hu_2"
    assert grown(specimens, "aaabbb", plain=True).feature == "hu_1"


def test_blurring_names_more_unseen_specimens_than_the_plain_tree():
    examples = library(classes=40, width=8, noise=20)
    ours, plain = (
        k_fold(examples, lambda part, g=g: grow_tree(part, g), 6).mean() for g in (Growth(), PLAIN)
    )
    assert ours > plain + 0.05


def test_a_familiar_feature_wins_where_it_costs_little():
    specimens = [{"area_um2": value, "slenderness": value} for value in (1, 1.1, 5, 5.5)]
    assert grown(specimens, "aabb").feature == "slenderness"
    specimens[1]["slenderness"] = 5.2
    assert grown(specimens, "aabb").feature == "area_um2"


def test_thresholds_are_round_and_counts_are_whole():
    assert grown([{"length_um": 21.37}, {"length_um": 38.11}], "ab").threshold == 30
    assert grown([{"symmetry_class": 1}, {"symmetry_class": 2}], "ab").threshold == 1


def test_tiny_and_adjacent_values_can_be_told_apart():
    tree = grown([{"hu_5": 1e-14}, {"hu_5": 3e-14}], "ab")
    assert (tree.feature, tree.threshold) == ("hu_5", 2e-14)
    one = math.nextafter(1, 2)
    assert grown([{"solidity": one}, {"solidity": math.nextafter(one, 2)}], "ab").leaves == 2


def test_whether_the_scale_is_known_never_decides():
    specimens = [{"length_um": 20.0 + n, "solidity": n % 2} for n in range(10)] + [{"solidity": 0.5}] * 2
    tree = grown(specimens, ["scaled"] * 10 + ["unscaled"] * 2)
    assert predict(tree, {"length_um": 40.0, "solidity": 0.5}).label == "unscaled"
    assert predict(tree, {"length_um": None, "solidity": 1}).label == "scaled"


def test_limits_on_depth_and_leaves():
    examples = library()
    assert grow_tree(examples, Growth(max_depth=4)).depth == 4
    assert min(node.size for node in nodes(grow_tree(examples, Growth(min_leaf=5)))) == 5
    whole = grow_tree(examples, Growth())
    assert (limited(whole, 12).leaves, limited(whole, 12).counts) == (12, whole.counts)
    assert limited(whole, 1000) == whole


def test_pruning_drops_strays_but_no_class():
    stray, lone = Leaf("boat", {"boat": 1}), Leaf("rare", {"rare": 1})
    tree = Split("width_um", 3, stray, Split("width_um", 9, KEY, lone))
    assert pruned(tree) == tree.high


def test_libraries_that_cannot_be_split():
    assert predict(grown([{"solidity": 1}], ["only"]), {}).likely == [("only", 1)]
    assert grown([{"solidity": 1}] * 3, "abb") == Leaf("b", {"a": 1, "b": 2})
    assert grown([{}, {}], "ab").size == 2


def test_one_specimen_a_class():
    assert grow_tree(library(classes=50, each=1), Growth()).leaves == 50


def test_leave_one_out_along_one_path_is_that_of_whole_trees():
    examples = library(classes=8, each=4, unknown=0.08)
    everyone = np.arange(len(examples))
    slow = [
        examples[[row]].named_rightly(grow_tree(examples[everyone != row], Growth()))[0] for row in everyone
    ]
    assert [left_out_is_right(examples, Growth(), row) for row in everyone] == slow
    assert 0 < sum(slow) < len(slow)


def test_no_trial_sees_the_specimen_that_it_names():
    examples = library(classes=12, each=1)
    assert not k_fold(examples, lambda part: grow_tree(part, Growth()), 4).any()
    assert not any(left_out_is_right(examples, Growth(), row) for row in range(12))


def test_recounting_routes_specimens_as_growing_did():
    examples = library(unknown=0.1)
    tree = grow_tree(examples, Growth())
    assert Router(examples).recounted(tree) == tree


def test_grafting_by_number():
    new = Leaf("new", {})
    assert [leaf.label for leaf in leaves(grafted(KEY, 1, new))] == ["new", "boat"]
    assert [leaf.label for leaf in leaves(grafted(KEY, 4, new))] == ["short club", "long club", "new"]
    assert relabelled(Leaf("a", {"a": 2, "b": 1}), lambda _: "c") == Leaf("c", {"c": 3})


def test_branches_that_no_value_reaches():
    _, path = locate(KEY, 2)
    assert [bool(decided_by(path, "length_um", threshold)) for threshold in (24, 25, 26)] == [
        False,
        True,
        True,
    ]
    tree = Split("length_um", 25, KEY.low, KEY.low)
    assert without_dead_branches(tree) == KEY.low


def test_leaving_out_distant_nodes_only_reorders_ties(monkeypatch):
    examples = library(classes=200)
    tree = grow_tree(examples, Growth())
    quick = [predict(tree, examples.values(row)) for row in range(0, len(examples), 20)]
    monkeypatch.setattr("app.science.tree.NEGLIGIBLE_WEIGHT", 0)
    for row, answer in zip(range(0, len(examples), 20), quick, strict=True):
        whole = predict(tree, examples.values(row), 200)
        assert answer.label == whole.label
        for (label, share), (_, in_that_place) in zip(answer.likely, whole.likely[:5], strict=True):
            assert [share, share] == pytest.approx([dict(whole.likely)[label], in_that_place], abs=2e-6)
