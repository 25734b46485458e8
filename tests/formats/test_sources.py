import zipfile

import pytest

from app.errors import InvalidInput, NotFound, TooLarge
from app.formats import zips
from app.formats.import_plan import plan_import
from app.formats.sources import open_source
from tests.formats.writers import pillow, sent_zip, texture, zipped

PNG = pillow(texture())
FILES = {
    "top.png": PNG,
    "Navicula_radiosa/1.png": PNG,
    "Navicula_radiosa/slide 3, Kütz.tif": PNG,
    "Navicula_radiosa/no suffix": PNG,
    "Nitzschia/1.png": PNG,
    "Nitzschia/broken.JPG": b"not a picture",
    "Nitzschia/Thumbs.db": b"\xd0\xcf",
    "__MACOSX/Nitzschia/._1.png": b"\0\5",
    "notes.txt": b"notes",
}


@pytest.fixture(params=["folder", "zip file", "sent zip"])
def source(request, tmp_path):
    for name, data in FILES.items():
        (tmp_path / "folder" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "folder" / name).write_bytes(data)
    (tmp_path / "zip file").write_bytes(zipped(FILES))
    if request.param == "sent zip":
        yield sent_zip(zipped(FILES))
        return
    with open_source(tmp_path / request.param) as opened:
        yield opened


def test_a_source_gives_its_files_and_no_others(source):
    assert {path: source.read(path) for path in source.paths} == FILES
    with pytest.raises(NotFound):
        source.read("../zip file")
    with pytest.raises(TooLarge):
        source.read("top.png", limit=10)


def test_without_a_sheet_folders_name_taxa(source):
    plan = plan_import(source)
    assert [item.taxon for item in plan.items] == ["Navicula radiosa"] * 3 + ["Nitzschia"] * 2 + [None]
    assert plan.skipped == ["Nitzschia/Thumbs.db", "__MACOSX/Nitzschia/._1.png", "notes.txt"]


@pytest.mark.parametrize(
    ("written", "path"),
    [
        ("./Nitzschia/1.png", "Nitzschia/1.png"),
        ("NITZSCHIA\\1.PNG", "Nitzschia/1.png"),
        ("D:\\Lab\\Nitzschia\\1.png", "Nitzschia/1.png"),
        ("slide 3, Ku\u0308tz.tif", "Navicula_radiosa/slide 3, Kütz.tif"),
        ("top", "top.png"),
    ],
)
def test_a_row_finds_its_file(source, written, path):
    plan = plan_import(source, f"file\ttaxon\n{written}\tA\n".encode())
    assert [(item.path, item.taxon, item.row) for item in plan.items] == [(path, "A", 2)]
    assert len(plan.unlisted) == 5


def test_rows_that_could_mislabel_are_refused(source):
    plan = plan_import(
        source, b"file,taxon\n1.png,A\nOther/broken.JPG,A\n../top.png,A\ntop.png,A\nTOP.png,B\n"
    )
    assert plan.items == []
    causes = ["fits both", "no such file", "outside the folder", "Row 6 gives", "Row 5 gives"]
    for row, (refusal, cause) in enumerate(zip(plan.refusals, causes, strict=True), 2):
        assert refusal.row == row
        assert cause in refusal.cause


def test_ten_rows_with_three_bad_are_all_accounted_for():
    scales = ["0.1", "0", "0.1", "fine", *["0.1"] * 6]
    sheet = "file,um_per_px\n" + "".join(f"{number}.png,{scale}\n" for number, scale in enumerate(scales))
    plan = plan_import(sent_zip(zipped({f"{number}.png": PNG for number in range(9)})), sheet.encode())
    assert (len(plan.items), plan.unlisted) == (7, [])
    assert [(refusal.row, refusal.name) for refusal in plan.refusals] == [
        (3, "1.png"),
        (5, "3.png"),
        (11, "9.png"),
    ]


@pytest.mark.parametrize("name", ["../a.png", "b/../../a.png", "..\\a.png", "/a.png", "C:\\a.png"])
def test_an_archive_path_cannot_leave_its_folder(name):
    source = sent_zip(zipped({name: PNG}))
    assert source.paths == []
    assert "outside the folder" in source.refusals[0].cause


def test_a_folders_links_are_followed_and_never_loop(tmp_path):
    folder = tmp_path / "folder"
    folder.mkdir()
    (tmp_path / "outside.png").write_bytes(PNG)
    (folder / "link.png").symlink_to(tmp_path / "outside.png")
    (folder / "loop").symlink_to(folder)
    (folder / "dangling.png").symlink_to(folder / "gone")
    with open_source(folder) as source:
        assert (source.paths, [it.name for it in source.refusals]) == (["link.png"], ["dangling.png"])


@pytest.mark.parametrize("encoding", ["utf-8", "cp437"])
def test_zip_names_without_an_encoding_flag(encoding):
    raw = "Kütz".encode(encoding)
    source = sent_zip(zipped({"x" * len(raw) + ".png": PNG}).replace(b"x" * len(raw), raw))
    assert source.paths == ["Kütz.png"]


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (zipped({"a.txt": b"abcdef"}, zipfile.ZIP_STORED).replace(b"abcdef", b"abcdeg"), "damaged"),
        (zipped({"a.txt": b"abcdef"}, zipfile.ZIP_BZIP2), "other than deflate"),
    ],
    ids=["checksum", "bzip2"],
)
def test_an_unreadable_entry_says_why(data, cause):
    source = sent_zip(data)
    with pytest.raises(InvalidInput, match=cause):
        source.read("a.txt")


def test_archives_past_a_limit_are_refused_on_opening(monkeypatch):
    bomb = bytearray(zipped({"a.png": PNG}))
    size = bomb.index(b"PK\1\2") + 24
    bomb[size : size + 4] = (3 * 10**9).to_bytes(4, "little")
    with pytest.raises(TooLarge, match="unpacks to 3,000 MB"):
        sent_zip(bomb)
    monkeypatch.setattr(zips, "MAX_ENTRIES", 3)
    with pytest.raises(TooLarge, match="more than 3 files"):
        sent_zip(zipped(FILES))


def test_what_is_neither_folder_nor_zip_is_refused(tmp_path):
    (tmp_path / "image").write_bytes(PNG)
    (tmp_path / "cut short").write_bytes(zipped(FILES)[:-30])
    for name in ("image", "cut short", "absent"):
        with pytest.raises(InvalidInput), open_source(tmp_path / name):
            pass
