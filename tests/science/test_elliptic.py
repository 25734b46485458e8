import json

import numpy as np
import pyefd
import pytest

from app.science.chain import outline_from_chain
from app.science.distances import efd_distances, efd_signature, efd_similarity, relative_similarity, smallest
from app.science.elliptic import contour_centre, descriptor_table, efd, normalise_efd, raw_efd, reconstruct
from app.science.frames import rotation
from app.science.outline import closed, resample
from tests.science.figures import MOVES, SQUARE, blob, club, crescent, ellipse, star


@pytest.mark.parametrize("harmonics", [1, 7, 8, 50, 64])
def test_raw_coefficients_agree_with_pyefd(harmonics):
    expected = pyefd.elliptic_fourier_descriptors(closed(blob(1)), harmonics)
    assert raw_efd(blob(1), harmonics) == pytest.approx(expected, abs=1e-9)


def test_the_centre_agrees_with_pyefd():
    outline = blob(2) + np.array([40, 9])
    assert contour_centre(outline) == pytest.approx(pyefd.calculate_dc_coefficients(closed(outline)))


def test_raw_coefficients_agree_with_momocs(shared_data):
    bottle = json.loads((shared_data / "interchange/momocs_bottle.json").read_text())
    from_last_point = np.roll(bottle["contour_xy"], 1, axis=0)
    expected = np.column_stack([bottle[name] for name in ("an", "bn", "cn", "dn")])
    assert raw_efd(from_last_point, 12) == pytest.approx(expected, abs=1e-6)


def test_ellipses_agree_with_shape(shared_data):
    def relative_axes(coefficients):
        axes = np.linalg.svd(coefficients.reshape(-1, 2, 2), compute_uv=False)
        return axes / axes[0, 0]

    chains = (shared_data / "interchange/tomato100.chc").read_text().splitlines()
    lines = (shared_data / "interchange/tomato100.nef").read_text().splitlines()[2:]
    assert len(chains) == 100
    for at, record in enumerate(chains):
        ours = efd(outline_from_chain("".join(record.split()[5:-1])), 20)
        theirs = np.loadtxt(lines[21 * at + 1 : 21 * at + 21])
        assert relative_axes(ours) == pytest.approx(relative_axes(theirs), abs=1e-6)


@pytest.mark.parametrize("seed", range(5))
def test_normalising_is_the_papers_two_rotations_and_a_division(seed):
    raw = raw_efd(blob(seed)).reshape(-1, 2, 2)
    (a, b), (c, d) = raw[0]
    theta = np.arctan2(2 * (a * b + c * d), a * a + c * c - b * b - d * d) / 2
    either_end = []
    for start in (theta, theta + np.pi):
        shifted = np.array([matrix @ rotation(n * start) for n, matrix in enumerate(raw, 1)])
        phi = np.arctan2(shifted[0, 1, 0], shifted[0, 0, 0])
        either_end.append((rotation(-phi) @ shifted).reshape(-1, 4) / np.hypot(*shifted[0, :, 0]))
    ours = efd(blob(seed))
    assert min(np.abs(ours - expected).max() for expected in either_end) < 1e-9
    assert ours[0, :3] == pytest.approx([1, 0, 0], abs=1e-9)
    assert 0 < ours[0, 3] <= 1


@pytest.mark.parametrize("move", MOVES)
@pytest.mark.parametrize("outline", [club(), crescent(), blob(3), star(5), SQUARE], ids=range(5))
def test_pose_start_and_direction_change_nothing(outline, move):
    before, after = efd(outline), efd(MOVES[move](outline))
    assert efd_distances(efd_signature(before), efd_signature(after)[None]) == pytest.approx([0], abs=1e-5)
    if move != "mirrored":
        assert after == pytest.approx(before, abs=1e-7)


@pytest.mark.parametrize("square", [SQUARE[[0, 1, 1, 2, 3]], closed(SQUARE), resample(SQUARE, 200)])
def test_a_square_is_the_same_however_it_is_listed(square):
    assert raw_efd(square) == pytest.approx(raw_efd(SQUARE), abs=1e-9)
    assert efd(square) == pytest.approx(efd(SQUARE), abs=1e-9)


def test_a_perfect_circle_normalises():
    circle = np.zeros((50, 4))
    circle[0] = 0, -3, 3, 0
    assert normalise_efd(circle) == pytest.approx(np.vstack([[1, 0, 0, 1], np.zeros((49, 4))]))


def test_more_harmonics_rebuild_the_outline_better():
    outline = blob(4) + 50
    rebuilt = [reconstruct(raw_efd(outline), n) + contour_centre(outline) for n in (1, 5, 50)]
    errors = [np.abs(curve - resample(outline, 256)).max() for curve in rebuilt]
    assert errors[0] > errors[1] > 0.1 > errors[2]


def test_the_table_gives_each_ellipses_semimajor_axis_and_angle():
    turned = (rotation(np.radians(30)) @ np.diag([5, 2]) @ rotation(1)).ravel()
    assert descriptor_table(turned[None])[0] == pytest.approx([*turned, 5, 30])


def test_equation_2_by_hand():
    query, stored = np.array([[1, 0, 0, 0.5], [0.1, -0.2, 0, 0]]), np.array([[1, 0, 0, -0.3], [0, 0, 0.4, 0]])
    signatures = efd_signature(np.stack([stored, query]))
    assert efd_distances(efd_signature(query), signatures) == pytest.approx([0.3, 0])
    assert efd_distances(efd_signature(query), signatures, harmonics=1) == pytest.approx([0.2, 0])


def test_equation_2_covers_a_library_of_many_blocks():
    signatures = np.random.default_rng(0).random((5000, 50), dtype=np.float32)
    expected = np.abs(signatures - signatures[7]).sum(axis=1)
    assert efd_distances(signatures[7], signatures) == pytest.approx(expected, rel=1e-5)


def test_equation_3_by_hand():
    assert relative_similarity(np.array([2.0, 3, 6]), 2, 6).tolist() == [100, 75, 0]
    assert relative_similarity(np.array([2.0, 2]), 2, 2).tolist() == [100, 100]


def test_similarity_falls_from_100_as_shapes_part():
    signatures = efd_signature(np.stack([efd(shape) for shape in (ellipse(), ellipse(100, 45), star(5))]))
    same, near, far = efd_similarity(efd_distances(signatures[0], signatures))
    assert 100 == same > near > 80 > 50 > far > 0


def test_the_earlier_row_wins_a_tie():
    assert smallest(np.array([3.0, 1, 2, 1, 2]), 3).tolist() == [1, 3, 2]
    assert smallest(np.array([3.0, 1]), 5).tolist() == [1, 0]
