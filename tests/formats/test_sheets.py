import datetime
import io

import openpyxl
import pytest

from app.errors import InvalidSheet, TooLarge
from app.formats import sheets
from app.formats.labels import read_labels
from app.formats.sheet_writer import write_csv, write_xlsx
from app.formats.taxon_sheets import read_coefficients, read_taxa
from tests.formats.writers import xlsx, zipped

CLEAN = 'file,taxon,um_per_px,site\n"slide 3, Kütz.tif",Navicula <10 µm,0.125,Ems\nb.png,A/B complex,,\n'
SEMICOLONS = "file;taxon;um_per_px;site\nslide 3, Kütz.tif;Navicula <10 µm;0,125;Ems\nb.png;A/B complex;;\n"
CELLS = [
    ["file", "taxon", "um_per_px", "site"],
    ["slide 3, Kütz.tif", "Navicula <10 µm", 0.125, "Ems"],
    ["b.png", "A/B complex"],
]
AS_SAVED = {
    "clean": CLEAN.encode(),
    "bom and crlf": CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
    "bare cr": CLEAN.replace("\n", "\r").encode(),
    "windows": SEMICOLONS.encode("cp1252"),
    "unicode text": SEMICOLONS.replace(";", "\t").encode("utf-16"),
    "sep line": f"sep=;\n{SEMICOLONS}".encode(),
    "title and blank rows": ("Survey, 2024\n\n" + SEMICOLONS.replace("\n", "\n;;;\n\n")).encode(),
    "other headings": CLEAN.replace("file,taxon,um_per_px", " File Name ,SPECIES,µm/px").encode(),
    "untidy cells": CLEAN.replace("B complex,,", "B \xa0complex ,NA,").replace("0.125", "0.125 µm").encode(),
    "total row": (CLEAN + "Total,,0.125,\n").encode(),
    "doubled cr": CLEAN.replace("\n", "\r\r\n").encode(),
    "header again": (CLEAN + CLEAN.splitlines()[0]).encode(),
    "xlsx": xlsx(CELLS),
    "xlsx after notes": xlsx([["Read me"]], [["Survey"], [], *([None, *row] for row in CELLS)]),
}


@pytest.mark.parametrize("name", AS_SAVED)
def test_a_label_sheet_reads_the_same_however_it_was_saved(name):
    parsed = read_labels(AS_SAVED[name])
    assert parsed.refusals == []
    assert [(label.file, label.taxon, label.um_per_px, label.metadata) for label in parsed.records] == [
        ("slide 3, Kütz.tif", "Navicula <10 µm", 0.125, {"site": "Ems"}),
        ("b.png", "A/B complex", None, {}),
    ]


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("a.png,A,0", "above 0"),
        ("a.png,A,-1", "above 0"),
        ("a.png,A,NaN", "must be a number"),
        ("a.png,A,1e999", "must be a number"),
        ("a.png,A,5 mm", "must be a number"),
        ("a.png,A,1,5", "more cells"),
        ('a.png,A,"1,250"', "could mean 1.25 or 1250"),
        ("a.png,#REF!,1", "formula error"),
        (",A,1", "no file"),
    ],
)
def test_a_bad_row_is_refused_by_its_number_and_costs_no_other(row, cause):
    parsed = read_labels(f"Title\n\nfile,taxon,um_per_px\n\n{row}\nb.png,B,2\n".encode())
    assert [label.row for label in parsed.records] == [6]
    [refusal] = parsed.refusals
    assert refusal.row == 5
    assert cause in refusal.cause


@pytest.mark.parametrize(
    ("cells", "values"),
    [(["1,250"], [1.25]), (["1.250"], [1.25]), (["1,250", "0.5"], [0.5]), (["1.250", "0,5"], [0.5])],
)
def test_the_other_numbers_settle_what_a_mark_means(cells, values):
    parsed = read_labels(("file;um_per_px\n" + "".join(f"a;{cell}\n" for cell in cells)).encode())
    assert [label.um_per_px for label in parsed.records] == values


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "empty"),
        (b"a.png,A\n", "header with a column 'file'"),
        (b"file,taxon,Taxon\n", "could both be taxon"),
        (b'file,taxon\na.png,"A\nb.png,B\n', "Row 2 has a stray or unclosed"),
        (b"\x89PNG\0\0\0", "not text"),
        (b"\xd0\xcf\x11\xe0", "old .xls"),
        (zipped({"a.txt": b""}), "not a readable xlsx"),
        (xlsx(CELLS, CELLS), "Several worksheets"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_unreadable_sheet_says_why(data, cause):
    with pytest.raises(InvalidSheet, match=cause):
        read_labels(data)


def test_no_extra_column_is_lost():
    [label] = read_labels(b"file,species,taxon,note,note,\na.png,radiosa,N. radiosa,x,y,z\n").records
    assert label.taxon == "N. radiosa"
    assert label.metadata == {
        "species": "radiosa",
        "note column 4": "x",
        "note column 5": "y",
        "column 6": "z",
    }


def test_a_name_merged_over_rows_holds_for_each():
    data = xlsx([["file", "taxon"], ["a.png", "A"], ["b.png"], ["c.png"]], merge="B2:B3")
    assert [label.taxon for label in read_labels(data).records] == ["A", "A", None]


def test_a_formula_that_was_never_calculated_is_not_taken_for_blank():
    parsed = read_labels(xlsx([["file", "um_per_px"], ["a.png", "=1/10"]]))
    assert parsed.records == []
    assert "formula" in parsed.refusals[0].cause


@pytest.mark.parametrize("genus", ["Navicula,radiosa", "Navicula,Navicula radiosa", ",Navicula radiosa"])
def test_an_epithet_is_joined_to_its_genus(genus):
    data = f"file,Genus,Species,s,v\na.png,{genus},1,1\n".encode()
    assert read_labels(data).records[0].taxon == "Navicula radiosa"
    assert read_taxa(data).records[0].name == "Navicula radiosa"
    assert read_coefficients(data).records[0].taxon == "Navicula radiosa"


@pytest.mark.parametrize("limit", ["MAX_ROWS", "MAX_CELLS"])
def test_too_large_a_sheet_is_refused(monkeypatch, limit):
    monkeypatch.setattr(sheets, limit, 99)
    with pytest.raises(TooLarge):
        read_labels(b"file\n" + b"a.png\n" * 100)


def test_taxa_with_ranges_in_one_cell_or_two():
    [taxon] = read_taxa(
        "Name;Code;Synonyms;Description;Length (µm);Width min;Max width (µm);Striae in 10 µm;Page\n"
        'Navicula  radiosa;NRAD;"N. acuta Kütz., 1844; N. silesiaca";'
        '"Long,\nnarrow";40–120;8;12,5;10 to 12;7\n'.encode()
    ).records
    assert (taxon.name, taxon.code, taxon.description) == ("Navicula radiosa", "NRAD", "Long,\nnarrow")
    assert taxon.synonyms == ("N. acuta Kütz., 1844", "N. silesiaca")
    assert (taxon.length_um, taxon.width_um, taxon.striae_per_10um) == ((40, 120), (8, 12.5), (10, 12))
    assert taxon.metadata == {"Page": "7"}


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ([["A", "", "30-12"]], "must rise"),
        ([["A", "", -3]], "must rise"),
        ([["A", "", datetime.date(2024, 10, 12)]], "into the date"),
        ([["A", "", "12-Oct"]], "into the date"),
        ([["A", "X"], ["a", "Y"]], "Row 3 gives"),
        ([["A", "X"], ["B", "x"]], "Row 3 gives"),
    ],
)
def test_doubtful_taxa_are_refused(rows, cause):
    parsed = read_taxa(xlsx([["taxon", "code", "length"], *rows, ["Good"]]))
    assert [taxon.name for taxon in parsed.records] == ["Good"]
    assert len(parsed.refusals) == len(rows)
    assert cause in parsed.refusals[0].cause


def test_coefficients_by_name_or_code():
    parsed = read_coefficients(
        b"Code;Taxon;S;V\nADMI;;5;1\n;Nitzschia palea;1,5;3\nX;;2;\nY;;2;-1\nZ;;1;1\nz;;2;1\n"
    )
    assert [(entry.code, entry.taxon, entry.sensitivity, entry.weight) for entry in parsed.records] == [
        ("ADMI", None, 5, 1),
        (None, "Nitzschia palea", 1.5, 3),
    ]
    assert [refusal.row for refusal in parsed.refusals] == [4, 5, 6, 7]


NAMES = ["=SUM(A1)", "+1", "-ve", "@x", "'=quoted", "'t Zand", "Navicula <10 µm", 'a "b", c;=d', "007"]


@pytest.mark.parametrize("write", [write_csv, write_xlsx])
def test_written_names_read_back_unchanged(write):
    parsed = read_labels(write(["file", "taxon", "um_per_px"], [["a.png", name, 0.1] for name in NAMES]))
    assert [(label.taxon, label.um_per_px) for label in parsed.records] == [(name, 0.1) for name in NAMES]


def test_csv_guards_text_and_leaves_numbers_alone():
    data = write_csv(["=h"], [["=SUM(A1)", "\t@x", -1.5, 3, float("nan")]])
    assert data.decode() == '\ufeff"\'=h"\r\n"\'=SUM(A1)","\'\t@x",-1.5,3,""\r\n'


def test_xlsx_holds_no_formula():
    data = write_xlsx(["=h"], [["=SUM(A1)", "#N/A", "bell\a", -1.5, float("inf")]], title="A/B")
    sheet = openpyxl.load_workbook(io.BytesIO(data))["A B"]
    assert sheet["A1"].data_type == "s"
    assert [(cell.value, cell.data_type) for cell in sheet[2][:4]] == [
        ("=SUM(A1)", "s"),
        ("#N/A", "s"),
        ("bell\ufffd", "s"),
        (-1.5, "n"),
    ]
