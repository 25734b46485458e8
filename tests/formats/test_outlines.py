import json

import numpy as np
import pytest
from roifile import ROI_TYPE, ImagejRoi

from app.errors import InvalidOutline
from app.formats.morphometrics import stream_nef
from app.formats.outlines import read_outlines
from app.science.elliptic import efd, raw_efd, reconstruct
from tests.formats.writers import zipped

TRIANGLE = np.array([[10, 10], [50, 10], [10, 30]])
CHC = "box 5 7 0.0E+00 2 0 0 6 4 4 2 -1\r\n"
TPS = "LM=0\r\nOUTLINES=1\r\nPOINTS=3\r\n10 30\r\n50 30\r\n10 10\r\nIMAGE=a b.jpg\r\nID=first\r\n"


def roi(kind, **fields):
    made = ImagejRoi.frompoints(TRIANGLE, name="drawn") if not fields else ImagejRoi(**fields)
    made.roitype = kind
    return made.tobytes()


def only_outline(data):
    parsed = read_outlines(data)
    assert parsed.refusals == []
    [record] = parsed.records
    return record.outline


def read_nef(data):
    lines = data.decode().splitlines()
    step = int(lines[1].split()[1]) + 1
    return {lines[at]: np.loadtxt(lines[at + 1 : at + step]) for at in range(2, len(lines), step)}


@pytest.mark.parametrize(
    ("name", "count"),
    [
        ("freehand.roi", 1),
        ("oval.roi", 1),
        ("RoiSet.zip", 64),
        ("momocs_outlines.tps", 2),
        ("momit_curves_scale.TPS", 3),
    ],
)
def test_real_files(shared_data, name, count):
    parsed = read_outlines((shared_data / "interchange" / name).read_bytes())
    assert (len(parsed.records), parsed.refusals) == (count, [])


def test_a_real_polygon_matches_another_reader(shared_data):
    expected = json.loads((shared_data / "interchange/polygon.json").read_bytes())["polygon"]
    outline = only_outline((shared_data / "interchange/polygon.roi").read_bytes())
    assert np.array_equal(outline + 0.5, np.c_[expected["x"], expected["y"]])


def test_real_chains_give_the_ellipses_that_shape_found(shared_data):
    parsed = read_outlines((shared_data / "interchange/tomato100.chc").read_bytes())
    theirs = read_nef((shared_data / "interchange/tomato100.nef").read_bytes())
    assert [record.name for record in parsed.records] == list(theirs)
    for record in parsed.records:
        ours, expected = (
            np.linalg.svd(coefficients[:20].reshape(-1, 2, 2), compute_uv=False)
            for coefficients in (raw_efd(record.outline), theirs[record.name])
        )
        assert ours / ours[0, 0] == pytest.approx(expected / expected[0, 0], abs=1e-6)


def test_rois_are_moved_to_pixel_centres():
    box = {"left": 10, "top": 20, "right": 50, "bottom": 40}
    assert np.array_equal(only_outline(roi(ROI_TYPE.POLYGON)), TRIANGLE - 0.5)
    for kind, points in ((ROI_TYPE.RECT, 4), (ROI_TYPE.OVAL, 128)):
        outline = only_outline(roi(kind, **box))
        assert len(outline) == points
        assert [*outline.min(axis=0), *outline.max(axis=0)] == pytest.approx([9.5, 19.5, 49.5, 39.5])


def test_a_roi_set_accounts_for_each_roi():
    files = {
        "a.roi": roi(ROI_TYPE.POLYGON),
        "b.roi": roi(ROI_TYPE.POLYLINE),
        "c.roi": b"Iout",
        "._a.roi": b"",
    }
    parsed = read_outlines(zipped(files))
    assert [record.name for record in parsed.records] == ["a"]
    assert [(it.name, it.cause.split()[3].strip(":")) for it in parsed.refusals] == [
        ("b", "a"),
        ("c", "damaged"),
    ]


@pytest.mark.parametrize("text", [CHC, CHC.replace(" 6 ", "\r\n6\t"), "\ufeff\n" + CHC.strip()])
def test_a_chain_starts_where_its_header_says(text):
    assert only_outline(text.encode()).tolist() == [[5, 7], [6, 7], [7, 7], [7, 8], [6, 8], [5, 8]]


@pytest.mark.parametrize(
    "text",
    [
        TPS,
        TPS.lower().replace("\r\n", "\r"),
        TPS.replace("50 30", "50,0\t30,0"),
        "LM=1\n0 0\nCURVES=2\nPOINTS=2\n10 30\n50 30\nPOINTS=1\n10 10\n",
        "LM=3\n10 30\n50 30\n10 10",
    ],
)
def test_tps_is_turned_so_that_y_points_down(text):
    assert np.array_equal(only_outline(text.encode()), TRIANGLE)


@pytest.mark.parametrize(
    ("text", "line", "cause"),
    [
        (CHC + "open 0 0 0 0 0 0 0 0 6 6 6 -1", 2, "close"),
        (CHC + "\ncut 0 0", 3, "before its codes"),
        (TPS + TPS.replace("=3", "=4"), 9, "POINTS=4"),
        (TPS + "LM3=1\n1 2 3\n", 9, "three-dimensional"),
        (TPS + "LM=4\n0 0\n9 9\n9 0\n0 9\n", 9, "cross"),
    ],
)
def test_a_bad_record_is_refused_by_its_line(text, line, cause):
    parsed = read_outlines(text.encode())
    [refusal] = parsed.refusals
    assert (len(parsed.records), refusal.row) == (1, line)
    assert cause in refusal.cause


@pytest.mark.parametrize(
    "data", [b"", b"some notes", b"\x89PNG\0\0", zipped({"a.txt": b""})], ids=["empty", "text", "png", "zip"]
)
def test_a_file_without_outlines_is_refused(data):
    with pytest.raises(InvalidOutline):
        read_outlines(data)


def test_nef_draws_the_same_shape_with_y_up():
    coefficients = efd(TRIANGLE.astype(float))
    [(name, written)] = read_nef(b"".join(stream_nef([("Navicula #1\n", coefficients)], 20))).items()
    assert (name, written.shape) == ("Navicula_1", (20, 4))
    assert written[0] == pytest.approx([1, 0, 0, coefficients[0, 3]], abs=1e-7)
    backwards = np.roll(reconstruct(written, 20)[::-1], 1, axis=0)
    assert backwards * [1, -1] == pytest.approx(reconstruct(coefficients, 20), abs=1e-6)
