"""The schema. Every change to it needs a migration: see `app.storage.migrate`."""

from typing import Any

from sqlalchemy import (
    JSON,
    BigInteger,
    Boolean,
    Column,
    Date,
    Double,
    ForeignKey,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    String,
    Table,
    Text,
    UniqueConstraint,
    and_,
    or_,
    text,
)

from app.storage.columns import Array, Id, Moment, now

metadata = MetaData(
    naming_convention={
        "pk": "pk_%(table_name)s",
        "fk": "fk_%(table_name)s_%(column_0_name)s",
        "uq": "uq_%(table_name)s_%(column_0_N_name)s",
        "ix": "ix_%(table_name)s_%(column_0_N_name)s",
    }
)
Json = JSON(none_as_null=True)


def _numbered(name: str, *parts: Any) -> Table:
    """A table whose rows have an id that is never used again."""
    return Table(name, metadata, Column("id", Id, primary_key=True), *parts, sqlite_autoincrement=True)


def _required(name: str, *parts: Any, **options: Any) -> Column[Any]:
    return Column(name, *parts, nullable=False, **options)


def _owner(name: str, table: str, **options: Any) -> Column[Any]:
    return _required(name, Id, ForeignKey(f"{table}.id", ondelete="CASCADE"), **options)


def _where(name: str, condition: str, *columns: str, unique: bool = False) -> Index:
    return Index(
        name, *columns, unique=unique, sqlite_where=text(condition), postgresql_where=text(condition)
    )


def _created_at() -> Column[Any]:
    return _required("created_at", Moment, default=now)


# One row. Writers lock it, and count its revision up when they change what processes hold in memory.
state = Table("state", metadata, Column("id", Integer, primary_key=True), _required("revision", BigInteger))

keys = _numbered(
    "keys",
    _required("name", Text),
    _required("role", Text),
    _required("digest", String(64), unique=True),
    _created_at(),
    Column("revoked_at", Moment),
)

# Sign-in links and the page's cookies. Each acts for one key; null stands for the key in the settings.
sessions = Table(
    "sessions",
    metadata,
    Column("digest", String(64), primary_key=True),
    Column("key_id", Id, ForeignKey("keys.id")),
    _required("is_link", Boolean),
    _required("expires_at", Moment),
)

# A column called `key` holds the name in the one spelling by which it is looked up.
calibrations = _numbered(
    "calibrations",
    _required("name", Text),
    _required("key", Text, unique=True),
    _required("um_per_px", Double),
)

collections = _numbered(
    "collections",
    _required("name", Text),
    _required("key", Text, unique=True),
    _required("subject", Text),
    # When its library last changed. A tree or a metric from an earlier revision is stale.
    _required("library_revision", BigInteger, default=0),
    _created_at(),
)

taxa = _numbered(
    "taxa",
    _required("name", Text),
    _required("key", Text, unique=True),
    _required("genus", Text),
    _required("genus_key", Text, index=True),
    Column("code", Text),
    _required("synonyms", Json),
    Column("description", Text),
    _required("ranges", Json),
    # A merged taxon keeps its row, for the determinations and trees that name it. There are no chains.
    Column("merged_into_id", Id),
    _required("revision", BigInteger, index=True),
)

# Names, synonyms and codes together, so that no spelling can mean two taxa.
taxon_names = Table(
    "taxon_names", metadata, Column("key", Text, primary_key=True), _owner("taxon_id", "taxa", index=True)
)

samples = _numbered(
    "samples",
    _required("collection_id", Id, ForeignKey("collections.id")),
    _required("name", Text),
    _required("key", Text),
    Column("site", Text),
    Column("date", Date),
    Column("notes", Text),
    _created_at(),
    UniqueConstraint("collection_id", "key"),
)

originals = Table(
    "originals",
    metadata,
    Column("sha256", String(64), primary_key=True),
    _required("media_type", Text),
    _required("data", LargeBinary),
)

images = _numbered(
    "images",
    _required("collection_id", Id, ForeignKey("collections.id")),
    Column("sample_id", Id, ForeignKey("samples.id")),
    _required("sha256", String(64), ForeignKey("originals.sha256"), index=True),
    Column("filename", Text),
    _required("width", Integer),
    _required("height", Integer),
    Column("um_per_px", Double),
    Column("scale_source", Text),
    _required("plane", Integer),
    _required("planes", Integer),
    _required("metadata", Json),
    # The point, box or polygon that came with the upload, in place of a search of the whole image.
    Column("hint", Json),
    # A name that came with the upload and waits for a person to pick its specimen.
    Column("unassigned_taxon_id", Id, ForeignKey("taxa.id"), index=True),
    _required("pipeline_version", Integer, index=True),
    # Why the latest recompute failed. The image's specimens then keep their older version.
    Column("problem", Text),
    _created_at(),
    _required("created_by", Text),
    Index(None, "collection_id", "id"),
    _where("uq_images_in_collection", "sample_id IS NULL", "sha256", "collection_id", unique=True),
    _where("uq_images_in_sample", "sample_id IS NOT NULL", "sample_id", "sha256", unique=True),
    _where("ix_images_unassigned", "unassigned_taxon_id IS NOT NULL", "id"),
    _where("ix_images_failed", "problem IS NOT NULL", "pipeline_version"),
)

# All that the search index loads, and little else; the bulky rest is in `specimen_details`.
specimens = _numbered(
    "specimens",
    _owner("image_id", "images", index=True),
    _required("collection_id", Id, ForeignKey("collections.id")),
    _required("position", Integer),  # in its image; the main subject's is the lowest
    # These three repeat the latest determination.
    Column("taxon_id", Id, ForeignKey("taxa.id")),
    Column("doubt", Text),
    _required("rejected", Boolean, default=False),
    _required("revision", BigInteger, index=True),
    _required("pipeline_version", Integer),
    Column("length_um", Double),
    Column("width_um", Double),
    Column("striae_per_10um", Double),
    _required("size", Array()),
    _required("signature", Array()),
    _required("shape", Array("<f2")),
    _required("embedding", Array("<f2")),
    Index(None, "collection_id", "id"),
    Index(None, "taxon_id", "id"),
    _where("ix_specimens_outside_library", "taxon_id IS NULL OR doubt IS NOT NULL", "id"),
    _where(
        "ix_specimens_outside_by_collection", "taxon_id IS NULL OR doubt IS NOT NULL", "collection_id", "id"
    ),
)

specimen_details = Table(
    "specimen_details",
    metadata,
    _owner("specimen_id", "specimens", primary_key=True, autoincrement=False),
    Column("hint", Json),  # set where a person placed or drew the outline
    Column("quality", Double),
    _required("flags", Json),
    _required("measurements", Json),
    _required("features", Json),
    _required("efd", Array("<f8", columns=4)),
    _required("outline", Array("<f8", columns=2)),
)

IN_LIBRARY = and_(specimens.c.taxon_id.is_not(None), specimens.c.doubt.is_(None))
"""Named by a person, without doubt. A rejected specimen has no taxon."""

# Worded as its index is, or SQLite would not use that.
OUTSIDE_LIBRARY = or_(specimens.c.taxon_id.is_(None), specimens.c.doubt.is_not(None))

# What the library suggests for each specimen of a sample. No name until a person gives it.
predictions = Table(
    "predictions",
    metadata,
    _owner("specimen_id", "specimens", primary_key=True, autoincrement=False),
    _required("due", Boolean, index=True),  # the specimen is new or has changed, and waits to be ranked
    Column("taxon_id", Id, ForeignKey("taxa.id")),
    Column("probability", Double),
    Column("verdict", Text),
    Column("library_revision", BigInteger),
)

# Determinations that were made in one go, and are undone together.
reviews = _numbered("reviews", _created_at(), _required("created_by", Text))

# What people said of a specimen, in order. Rows are only ever added; no taxon takes a name back.
determinations = _numbered(
    "determinations",
    _owner("specimen_id", "specimens", index=True),
    Column("taxon_id", Id, ForeignKey("taxa.id"), index=True),
    Column("doubt", Text),
    _required("rejected", Boolean, default=False),
    _required("action", Text, default="named"),
    Column("review_id", Id, ForeignKey("reviews.id"), index=True),
    _created_at(),
    _required("created_by", Text),
)

# A weighted-mean index, and its table by the key of each name and code. Most of these are no taxon of ours.
indices = _numbered(
    "indices",
    _required("name", Text),
    _required("key", Text, unique=True),
    _required("scale", Text),
    _required("entries", Integer),
    _created_at(),
    _required("created_by", Text),
)

coefficients = Table(
    "coefficients",
    metadata,
    _owner("index_id", "indices", primary_key=True),
    Column("key", Text, primary_key=True),
    _required("sensitivity", Double),
    _required("weight", Double),
)

# Deleted specimens, from which other processes learn to drop them.
removals = Table(
    "removals",
    metadata,
    Column("specimen_id", Id, primary_key=True, autoincrement=False),
    _required("revision", BigInteger, index=True),
)

trees = _numbered(
    "trees",
    _owner("collection_id", "collections", index=True),
    _required("origin", Text),  # "automatic" ones regrow by themselves; no other kind is ever replaced
    Column("parent_id", Id, ForeignKey("trees.id", ondelete="SET NULL")),
    _required("active", Boolean),
    _required("library_revision", BigInteger),
    _required("pipeline_version", Integer),
    _required("options", Json),
    _created_at(),
    Column("created_by", Text),
    Column("body", Json),  # null where the library had emptied
    _where("uq_trees_active", "active", "collection_id", unique=True),
)

# A distance fitted to one collection's own library.
metrics = _numbered(
    "metrics",
    _owner("collection_id", "collections", unique=True),
    _required("library_revision", BigInteger),
    _required("pipeline_version", Integer),
    _created_at(),
    Column("body", LargeBinary),
)
