import numpy as np
import pytest

from app.science.calibration import BEST, EFD, SCATTER, SHAPE, assess, taxon_distances
from app.science.fusion import FORM_WEIGHTS, fused_distances, fused_similarity, fused_vector, match_parts
from app.science.metric import fit_metric

NO_SCALE = np.full(3, np.nan, np.float32)
FORM = dict.fromkeys(FORM_WEIGHTS, 1.0)


def judge(distances, genus_of=None):
    taxa = np.arange(len(distances))
    return assess(taxa, np.array(distances), taxa if genus_of is None else np.array(genus_of), BEST, 5)


def test_the_verdict_falls_back_from_species_to_genus_to_unknown():
    assert judge([0.1, 1.0, 1.1], [0, 0, 2]).verdict == "species"
    assert judge([0.3, 0.31, 1.4], [0, 0, 2]).verdict == "genus"
    assert judge([0.3, 0.31, 1.4], [0, 1, 2]).verdict == "unknown"


def test_the_only_taxon_of_a_library_is_likely_only_when_it_is_near():
    near, far = judge([0.05]), judge([1.8])
    assert (near.verdict, far.verdict) == ("species", "unknown")
    assert near.probabilities[0] > 0.99
    assert far.probabilities[0] < 0.1


@pytest.mark.parametrize("fit", [SHAPE, EFD])
def test_an_unlike_outline_gets_no_verdict_even_without_a_rival(fit):
    verdicts = [
        assess(np.arange(1), np.array([distance]), np.arange(1), fit, 5).verdict for distance in (0.05, 2)
    ]
    assert verdicts == ["species", "unknown"]


def test_two_specimens_hold_their_own_against_a_thousand():
    random = np.random.default_rng(0)
    taxa = np.repeat([0, 1], [1000, 2])
    centres = np.eye(2, 64) * np.sqrt(SCATTER)
    vectors = (centres[taxa] + random.normal(0, np.sqrt(SCATTER / 64), (1002, 64))).astype(np.float32)
    for taxon in (0, 1):
        winners = []
        for query in centres[taxon] + random.normal(0, np.sqrt(SCATTER / 64), (50, 64)):
            distances = ((vectors - query) ** 2).sum(axis=1)
            winners.append(taxon_distances(distances, taxa, vectors.__getitem__)[1].argmin())
        assert np.mean(np.array(winners) == taxon) > 0.9


def test_an_untypical_specimen_still_finds_its_own_taxon():
    vectors = np.array([[0, 0], [3, 0], [3, 0], [0.4, 0], [0.4, 0]], np.float32)
    _, distances = taxon_distances((vectors**2).sum(axis=1), np.array([0, 0, 0, 1, 1]), vectors.__getitem__)
    assert distances[0] == 0 < distances[1]


def test_the_fused_distance_is_the_squared_one_and_only_a_size_mismatch_adds_to_it():
    query, other = fused_vector(np.array([3.0, 0]), FORM), fused_vector(np.array([1.0, 1]), FORM)
    size = np.log(np.array([30, 8, 12], np.float32))
    sizes, vectors = np.array([size, NO_SCALE, size + np.log(3)], np.float32), np.array([other] * 3)
    same, unknown, larger = fused_distances(query, size, vectors, sizes)
    assert same == unknown == pytest.approx(2 - np.sqrt(2), abs=2e-4)
    assert larger > same + 0.2
    assert fused_distances(query, NO_SCALE, vectors, sizes) == pytest.approx([same] * 3)
    parts = match_parts(query, size, vectors, sizes)
    assert parts.shape.tolist() == [100] * 3
    assert parts.size[0] == 100 and np.isnan(parts.size[1]) and parts.size[2] < 10
    assert fused_similarity(np.zeros(1)) == 100


def test_a_fitted_metric_ignores_what_varies_within_taxa():
    random, labels = np.random.default_rng(0), np.arange(300) % 6
    vectors = (
        random.normal(0, 0.05, (300, 20))
        + np.eye(6, 20)[labels]
        + random.normal(0, 40, (300, 2)) @ random.normal(0, 0.1, (2, 20))
    )

    def accuracy(points):
        gaps = ((points[200:, None] - points[:24]) ** 2).sum(axis=2)
        return np.mean(labels[gaps.argmin(axis=1)] == labels[200:])

    assert (
        accuracy(fit_metric(vectors[:200], labels[:200], shrinkage=0.02).project(vectors))
        > 0.9
        > 0.5
        > accuracy(vectors)
    )


def test_too_small_a_library_gets_no_metric():
    assert fit_metric(np.eye(12), np.arange(12) % 4) is None
    assert fit_metric(np.zeros(0), np.zeros(0, int)) is None
