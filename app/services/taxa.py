"""Taxa: one row each, found by name, synonym or code in any spacing and letter case."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, WithJsonSchema
from sqlalchemy import Connection, Row, ScalarSelect, bindparam, delete, insert, select, update

from app.errors import Conflict, NotFound
from app.services.collections import collection_named
from app.services.names import Name, Prose, checked_name, name_key
from app.services.paging import Page, Paging, fetch_page
from app.services.store import Store
from app.storage.database import Write
from app.storage.holdings import Holdings
from app.storage.tables import taxa, taxon_names

UNSAVED = 0  # in place of an id
KEYS_A_QUERY = 10_000  # both databases limit a statement's parameters

_NAMED = select(taxon_names.c.taxon_id).filter_by(key=bindparam("key"))

Measure = Literal["length_um", "width_um", "striae_per_10um"]
# The literature often gives one only: "up to 40 µm". Published as a plain array, which more tools can read.
Limits = Annotated[
    tuple[float | None, float | None],
    WithJsonSchema({"type": "array", "items": {"type": ["number", "null"]}, "minItems": 2, "maxItems": 2}),
]


def _ascending(limits: Limits) -> Limits:
    low, high = limits
    if low is None and high is None:
        raise ValueError("a range needs at least one limit")
    if low is not None and high is not None and low > high:
        raise ValueError("a range gives its lower limit first")
    return limits


Limit = Annotated[float, Field(ge=0, allow_inf_nan=False)]
Range = Annotated[tuple[Limit | None, Limit | None], AfterValidator(_ascending)]


class TaxonEdit(BaseModel):
    """Fields that are left out stay as they are; null clears one."""

    model_config = ConfigDict(extra="forbid")

    name: Name | None = Field(default=None, examples=["Navicula radiosa"])
    genus: Name | None = Field(default=None, description="The name's first word unless set.")
    code: Name | None = Field(default=None, examples=["NRAD"])
    synonyms: list[Name] | None = Field(default=None, max_length=200)
    description: Prose | None = Field(default=None, examples=["Narrowly lanceolate, with radiate striae."])
    ranges: dict[Measure, Range] | None = Field(default=None, examples=[{"length_um": [40, 120]}])


class NewTaxon(TaxonEdit):
    name: Name = Field(examples=["Navicula radiosa"])


class TaxonFilter(Paging):
    q: Name | None = Field(default=None, description="Part of a name, synonym or code.")
    genus: Name | None = None
    collection: Name | None = Field(default=None, description="Count the specimens of this one only.")


@dataclass(frozen=True)
class TaxonFacts:
    id: int
    name: str
    genus: str
    code: str | None
    synonyms: list[str]
    description: str | None
    ranges: dict[Measure, Limits]


@dataclass(frozen=True)
class Taxon(TaxonFacts):
    """`specimens` counts those in the library, and `example_id` is the first of them."""

    specimens: int
    example_id: int | None


def taxon_id_named(name: str) -> ScalarSelect[Any]:
    return select(taxon_names.c.taxon_id).filter_by(key=name_key(name)).scalar_subquery()


def find_taxon(connection: Connection, name: str) -> int | None:
    found: int | None = connection.scalar(_NAMED, {"key": name_key(name)})
    return found


def find_or_add_taxon(write: Write, name: str) -> int:
    return find_taxon(write.connection, name) or save_taxa(write, [new_taxon(name)])[0]


def create_taxon(store: Store, new: NewTaxon) -> Taxon:
    with store.database.write() as write:
        if taxon_id := find_taxon(write.connection, new.name):
            raise Conflict(f"'{new.name}' already names taxon {taxon_id}.")
        made = apply_edit(write, find_or_add_taxon(write, new.name), new)
    return with_specimens(made, {})


def edit_taxon(store: Store, taxon_id: int, edit: TaxonEdit) -> Taxon:
    with store.database.write() as write:
        facts = apply_edit(write, taxon_id, edit)
    return with_specimens(facts, store.mirror.current().holdings())


def get_taxon(store: Store, taxon_id: int) -> Taxon:
    with store.database.connect() as connection:
        facts = read_taxon(connection, taxon_id)
    return with_specimens(facts, store.mirror.current().holdings())


def list_taxa(store: Store, wanted: TaxonFilter) -> Page[Taxon]:
    query = select(taxa).filter_by(merged_into_id=None)
    if wanted.q:
        containing = taxon_names.c.key.contains(name_key(wanted.q), autoescape=True)
        query = query.where(taxa.c.id.in_(select(taxon_names.c.taxon_id).where(containing)))
    if wanted.genus:
        query = query.where(taxa.c.genus_key == name_key(wanted.genus))
    snapshot = store.mirror.current()
    with store.database.read() as connection:
        within = collection_named(connection, wanted.collection).id if wanted.collection else None
        held = snapshot.holdings(within)
        return fetch_page(
            connection,
            query,
            wanted,
            lambda rows: [with_specimens(_facts(row), held) for row in rows],
            taxa.c.key,
        )


def apply_edit(write: Write, taxon_id: int, edit: TaxonEdit) -> TaxonFacts:
    old = read_taxon(write.connection, taxon_id)
    new = edited(old, edit)
    check_names_are_free(old, new, taxa_named(write.connection, spellings(new)))
    save_taxa(write, [new])
    return new


def new_taxon(name: str) -> TaxonFacts:
    name = checked_name(name, "A taxon's name")
    return TaxonFacts(UNSAVED, name, _first_word(name), None, [], None, {})


def edited(old: TaxonFacts, edit: TaxonEdit) -> TaxonFacts:
    follows_name = old.genus == _first_word(old.name)
    fields: dict[str, Any] = vars(old) | {"genus": None if follows_name else old.genus}
    fields |= edit.model_dump(exclude_unset=True)
    name, synonyms = checked_name(edit.name or old.name, "A taxon's name"), fields["synonyms"] or []
    if name_key(name) != name_key(old.name):
        # Sheets and coefficient tables that use the former name go on finding the taxon.
        synonyms = [*(text for text in synonyms if name_key(text) != name_key(name)), old.name]
    return TaxonFacts(
        id=old.id,
        name=name,
        genus=checked_name(fields["genus"] or _first_word(name), "A genus"),
        code=fields["code"] and checked_name(fields["code"], "A code"),
        synonyms=list(dict.fromkeys(checked_name(text, "A synonym") for text in synonyms)),
        description=fields["description"],
        ranges=fields["ranges"] or {},
    )


def spellings(taxon: TaxonFacts) -> dict[str, str]:
    """Its name, synonyms and code, by their keys."""
    return {name_key(text): text for text in (taxon.name, *taxon.synonyms, taxon.code) if text}


def taxa_named(connection: Connection, keys: Iterable[str]) -> dict[str, TaxonFacts]:
    """The taxon that each of these keys finds, if any."""
    wanted = list(keys)
    found: dict[str, TaxonFacts] = {}
    query = select(taxon_names.c.key.label("spelling"), taxa).join_from(taxon_names, taxa)
    for start in range(0, len(wanted), KEYS_A_QUERY):
        rows = connection.execute(query.where(taxon_names.c.key.in_(wanted[start : start + KEYS_A_QUERY])))
        found |= {row.spelling: _facts(row) for row in rows}
    return found


def check_names_are_free(old: TaxonFacts, new: TaxonFacts, owners: Mapping[str, TaxonFacts]) -> None:
    for key, text in spellings(new).items():
        if owners.get(key, old) != old:
            raise Conflict(f"'{text}' already names the taxon '{owners[key].name}'.")


def save_taxa(write: Write, changed: Sequence[TaxonFacts]) -> list[int]:
    """Add those that are `UNSAVED` and update the others, in a few statements. Gives their ids."""
    execute = write.connection.execute
    ids = {taxon.name: taxon.id for taxon in changed}
    if known := [_columns(write, each) | {"known": each.id} for each in changed if each.id != UNSAVED]:
        execute(update(taxa).where(taxa.c.id == bindparam("known")), known)
        execute(delete(taxon_names).where(taxon_names.c.taxon_id.in_(ids.values())))
    if added := [_columns(write, each) for each in changed if each.id == UNSAVED]:
        ids |= dict(execute(insert(taxa).returning(taxa.c.name, taxa.c.id), added).all())
    if names := [{"key": key, "taxon_id": ids[each.name]} for each in changed for key in spellings(each)]:
        execute(insert(taxon_names), names)
    return list(ids.values())


def _columns(write: Write, taxon: TaxonFacts) -> dict[str, Any]:
    keys = {"key": name_key(taxon.name), "genus_key": name_key(taxon.genus), "revision": write.revision}
    return {name: value for name, value in vars(taxon).items() if name != "id"} | keys


def _first_word(name: str) -> str:
    return name.partition(" ")[0]


def read_taxon(connection: Connection, taxon_id: int) -> TaxonFacts:
    row = connection.execute(select(taxa).filter_by(id=taxon_id)).first()
    if row is None:
        raise NotFound(f"There is no taxon {taxon_id}.")
    if row.merged_into_id:
        raise NotFound(f"Taxon {taxon_id} has been merged into taxon {row.merged_into_id}.")
    return _facts(row)


def with_specimens(facts: TaxonFacts, held: Holdings) -> Taxon:
    count, first = held.get(facts.id, (0, None))
    return Taxon(**vars(facts), specimens=count, example_id=first)


def _facts(row: Row[Any]) -> TaxonFacts:
    ranges = {measure: (low, high) for measure, (low, high) in row.ranges.items()}
    return TaxonFacts(row.id, row.name, row.genus, row.code, row.synonyms, row.description, ranges)
