"""Routes for taxa."""

from typing import Annotated

from fastapi import Query

from app.api.forms import Body
from app.api.guard import TheStore, guarded_router
from app.services import merging, taxa
from app.services.keys import Role
from app.services.paging import Page, RowId
from app.services.taxa import NewTaxon, Taxon, TaxonEdit, TaxonFilter

reads = guarded_router(Role.READ, "taxa")
writes = guarded_router(Role.WRITE, "taxa")


class Merger(Body):
    into: RowId


@reads.get("/taxa")
def list_taxa(wanted: Annotated[TaxonFilter, Query()], store: TheStore) -> Page[Taxon]:
    """By name."""
    return taxa.list_taxa(store, wanted)


@reads.get("/taxa/{taxon_id}")
def get_taxon(taxon_id: RowId, store: TheStore) -> Taxon:
    return taxa.get_taxon(store, taxon_id)


@writes.post("/taxa", status_code=201)
def create_taxon(new: NewTaxon, store: TheStore) -> Taxon:
    """Naming a specimen makes its taxon too; this is for one that has no specimen yet."""
    return taxa.create_taxon(store, new)


@writes.patch("/taxa/{taxon_id}")
def edit_taxon(taxon_id: RowId, edit: TaxonEdit, store: TheStore) -> Taxon:
    """Set its name, genus, code, synonyms, description or ranges. A former name stays as a synonym."""
    return taxa.edit_taxon(store, taxon_id, edit)


@writes.post("/taxa/{taxon_id}/merge")
def merge_taxon(taxon_id: RowId, merger: Merger, store: TheStore) -> Taxon:
    """Its specimens pass to the taxon `into`, and its names become synonyms there. Histories stay."""
    return merging.merge_taxon(store, taxon_id, merger.into)
