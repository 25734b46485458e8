"""Merging one taxon into another."""

from sqlalchemy import delete, or_, update

from app.errors import InvalidInput
from app.services.records import note_changed_specimens
from app.services.store import Store
from app.services.taxa import Taxon, TaxonEdit, apply_edit, read_taxon, with_specimens
from app.storage.tables import images, predictions, specimens, taxa, taxon_names


def merge_taxon(store: Store, merged_id: int, into_id: int) -> Taxon:
    """Its specimens and names pass to the other. Determinations stay as they were said."""
    if merged_id == into_id:
        raise InvalidInput("A taxon cannot be merged into itself.")
    with store.database.write() as write:
        execute = write.connection.execute
        merged, heir = read_taxon(write.connection, merged_id), read_taxon(write.connection, into_id)
        stamp = {"revision": write.revision}
        execute(update(specimens).filter_by(taxon_id=merged_id).values(taxon_id=into_id, **stamp))
        note_changed_specimens(write)
        execute(update(predictions).filter_by(taxon_id=merged_id).values(taxon_id=into_id))
        execute(update(images).filter_by(unassigned_taxon_id=merged_id).values(unassigned_taxon_id=into_id))
        execute(
            update(taxa)
            .where(or_(taxa.c.id == merged_id, taxa.c.merged_into_id == merged_id))
            .values(merged_into_id=into_id, **stamp)
        )
        # No name's key starts with a space, so this frees the name for whichever taxon claims it.
        execute(update(taxa).filter_by(id=merged_id).values(key=f" {merged_id}"))
        execute(delete(taxon_names).filter_by(taxon_id=merged_id))
        spare_code = [merged.code] if merged.code and heir.code else []
        inherited = TaxonEdit(
            code=heir.code or merged.code,
            description=heir.description or merged.description,
            ranges=merged.ranges | heir.ranges,
        )
        inherited.synonyms = [*heir.synonyms, merged.name, *merged.synonyms, *spare_code]
        facts = apply_edit(write, into_id, inherited)
    return with_specimens(facts, store.mirror.current().holdings())
