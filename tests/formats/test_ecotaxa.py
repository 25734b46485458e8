import io
import tracemalloc
import zipfile

import pytest

from app.formats.ecotaxa import EcotaxaObject, read_table, write_archive
from app.formats.images import decode
from app.formats.import_plan import plan_import
from app.formats.sources import open_source
from tests.formats.writers import pillow, sent_zip, texture, zipped

PNG = pillow(texture())
OBJECTS = [
    EcotaxaObject("1", PNG, "Navicula <10 µm", um_per_px=0.1, fields={"object_length": 31.5}),
    EcotaxaObject("../2", PNG, "=SUM(A1)", fields={"sample_comment": "tab\tand\nline " + "x" * 300}),
    EcotaxaObject("3", PNG, "Nitzschia", "predicted"),
    EcotaxaObject("4", PNG),
]


def exported(objects):
    file = io.BytesIO()
    write_archive(file, objects)
    return file.getvalue()


@pytest.mark.parametrize(("name", "count"), [("ecotaxa_import.zip", 8), ("ecotaxa_uvp6.zip", 15)])
def test_real_archives(shared_data, name, count):
    with open_source(shared_data / "interchange" / name) as source:
        plan = plan_import(source)
        assert (len(plan.items), plan.refusals, plan.unlisted) == (count, [], [])
        for item in plan.items:
            assert decode(source.read(item.path)).pixels.size
            assert item.metadata["object_id"] in item.path
            assert item.taxon is None  # Their names are predictions.


def test_the_table_is_as_ecotaxa_wants_it():
    table = zipfile.ZipFile(io.BytesIO(exported(OBJECTS))).read("ecotaxa_frustule.tsv")
    assert table.startswith(b"\xef\xbb\xbf")
    header, types, *rows = (line.split("\t") for line in table.decode("utf-8-sig").splitlines())
    assert [column for column, kind in zip(header, types, strict=True) if kind != "[t]"] == [
        "object_um_per_px",
        "object_length",
    ]
    assert set(types) == {"[t]", "[f]"}
    assert [len(row) for row in rows] == [len(header)] * 4
    assert 240 < max(len(cell) for row in rows for cell in row) <= 250


def test_an_export_imports_again_and_predictions_stay_out_of_the_library():
    source = sent_zip(exported(OBJECTS))
    plan = plan_import(source)
    assert [source.read(item.path) for item in plan.items] == [PNG] * 4
    assert [item.taxon for item in plan.items] == ["Navicula <10 µm", "=SUM(A1)", None, None]
    assert plan.items[0].um_per_px == 0.1
    assert plan.items[2].metadata["object_annotation_category"] == "Nitzschia"


def test_each_table_speaks_of_its_own_folder_and_a_bad_one_costs_no_other():
    table = "img_file_name\tobject_annotation_category\n[t]\t[t]\n1.png\t{}\n"
    files = {f"{folder}/1.png": PNG for folder in "abc"}
    files |= {f"{folder}/ecotaxa_x.tsv": table.format(folder.upper()) for folder in "ab"}
    plan = plan_import(sent_zip(zipped(files | {"c/ecotaxa_x.tsv": "object_id\n"})))
    assert [(item.path, item.taxon) for item in plan.items] == [("a/1.png", "A"), ("b/1.png", "B")]
    assert ([refusal.name for refusal in plan.refusals], plan.unlisted) == (["c/ecotaxa_x.tsv"], ["c/1.png"])


def test_rows_are_not_held_in_memory():
    objects = (EcotaxaObject(str(n), b"", fields={"object_note": f"{n:20000}"}) for n in range(500))
    tracemalloc.start()
    write_archive(io.BytesIO(), objects)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 2 * 10**6  # the rows have 10 MB


def test_an_unknown_status_is_refused_and_never_costs_a_name_in_silence():
    header = "img_file_name\tobject_annotation_category\tobject_annotation_status\tobject_um_per_px\n"
    parsed = read_table(
        f"{header}1.png\tA\tvalidated.\n2.png\tA\tValidated\t\n3.png\t\tunclassified\n".encode()
    )
    assert [(label.taxon, label.um_per_px) for label in parsed.records] == [("A", None), (None, None)]
    assert [(refusal.row, "not 'validated.'" in refusal.cause) for refusal in parsed.refusals] == [(2, True)]
