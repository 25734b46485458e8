"""SQLite plans without statistics, so an empty store shows what a million rows would cost."""

import pytest
from sqlalchemy import event

from app.services.background import due_chores
from app.services.images import ImageFilter, list_images
from app.services.recompute import retry_failures
from app.services.specimens import SpecimenFilter, list_specimens

pytestmark = pytest.mark.parametrize("settings", ["sqlite"], indirect=True)


def plans(store, work):
    statements = []

    def note(connection, cursor, statement, parameters, *_):
        if statement.startswith("SELECT"):
            statements.append((statement, parameters))

    event.listen(store.database.engine, "before_cursor_execute", note)
    work()
    with store.database.connect() as connection:
        return [
            step.detail
            for statement, parameters in statements
            for step in connection.exec_driver_sql(f"EXPLAIN QUERY PLAN {statement}", parameters)
        ]


@pytest.mark.parametrize("within", [{}, {"collection": "default"}])
@pytest.mark.parametrize(
    ("wanted", "index"),
    [
        (SpecimenFilter(genus="Navicula"), "ix_specimens_taxon_id_id"),
        (SpecimenFilter(taxon="Navicula radiosa"), "ix_specimens_taxon_id_id"),
        (SpecimenFilter(in_library=False), "ix_specimens_outside"),
        (ImageFilter(unassigned=True), "ix_images_unassigned"),
        (ImageFilter(sample_id=1), "uq_images_in_sample"),
    ],
)
def test_a_listing_starts_from_its_narrowest_filter(store, wanted, within, index):
    listing = list_images if isinstance(wanted, ImageFilter) else list_specimens
    assert index in " ".join(plans(store, lambda: listing(store, wanted.model_copy(update=within))))


def test_starting_and_asking_what_is_due_read_no_whole_table(store):
    steps = plans(store, lambda: (retry_failures(store), store.mirror.current(), due_chores(store)))
    large = ("images", "specimens", "specimen_details", "predictions", "removals")
    assert "ix_images_failed" in " ".join(steps)
    assert [step for step in steps if step.split()[0] == "SCAN" and step.split()[1] in large] == []
