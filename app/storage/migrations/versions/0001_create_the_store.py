"""Create the store"""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None

ID = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def upgrade() -> None:
    op.create_table(
        "calibrations",
        sa.Column("id", ID, nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("key", sa.Text(), nullable=False),
        sa.Column("um_per_px", sa.Double(), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_calibrations")),
        sa.UniqueConstraint("key", name=op.f("uq_calibrations_key")),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "collections",
        sa.Column("id", ID, nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("key", sa.Text(), nullable=False),
        sa.Column("subject", sa.Text(), nullable=False),
        sa.Column("library_revision", sa.BigInteger(), nullable=False),
        sa.Column("created_at", sa.DateTime(timezone=True), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_collections")),
        sa.UniqueConstraint("key", name=op.f("uq_collections_key")),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "keys",
        sa.Column("id", ID, nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("role", sa.Text(), nullable=False),
        sa.Column("digest", sa.String(length=64), nullable=False),
        sa.Column("created_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("revoked_at", sa.DateTime(timezone=True), nullable=True),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_keys")),
        sa.UniqueConstraint("digest", name=op.f("uq_keys_digest")),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "originals",
        sa.Column("sha256", sa.String(length=64), nullable=False),
        sa.Column("media_type", sa.Text(), nullable=False),
        sa.Column("data", sa.LargeBinary(), nullable=False),
        sa.PrimaryKeyConstraint("sha256", name=op.f("pk_originals")),
    )
    op.create_table(
        "removals",
        sa.Column("specimen_id", ID, autoincrement=False, nullable=False),
        sa.Column("revision", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("specimen_id", name=op.f("pk_removals")),
    )
    op.create_index(op.f("ix_removals_revision"), "removals", ["revision"], unique=False)
    op.create_table(
        "state",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("revision", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_state")),
    )
    op.create_table(
        "taxa",
        sa.Column("id", ID, nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("key", sa.Text(), nullable=False),
        sa.Column("genus", sa.Text(), nullable=False),
        sa.Column("genus_key", sa.Text(), nullable=False),
        sa.Column("code", sa.Text(), nullable=True),
        sa.Column("synonyms", sa.JSON(none_as_null=True), nullable=False),
        sa.Column("description", sa.Text(), nullable=True),
        sa.Column("ranges", sa.JSON(none_as_null=True), nullable=False),
        sa.Column("merged_into_id", ID, nullable=True),
        sa.Column("revision", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_taxa")),
        sa.UniqueConstraint("key", name=op.f("uq_taxa_key")),
        sqlite_autoincrement=True,
    )
    op.create_index(op.f("ix_taxa_genus_key"), "taxa", ["genus_key"], unique=False)
    op.create_index(op.f("ix_taxa_revision"), "taxa", ["revision"], unique=False)
    op.create_table(
        "metrics",
        sa.Column("id", ID, nullable=False),
        sa.Column("collection_id", ID, nullable=False),
        sa.Column("library_revision", sa.BigInteger(), nullable=False),
        sa.Column("pipeline_version", sa.Integer(), nullable=False),
        sa.Column("created_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("body", sa.LargeBinary(), nullable=True),
        sa.ForeignKeyConstraint(
            ["collection_id"], ["collections.id"], name=op.f("fk_metrics_collection_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_metrics")),
        sa.UniqueConstraint("collection_id", name=op.f("uq_metrics_collection_id")),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "samples",
        sa.Column("id", ID, nullable=False),
        sa.Column("collection_id", ID, nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("key", sa.Text(), nullable=False),
        sa.Column("site", sa.Text(), nullable=True),
        sa.Column("date", sa.Date(), nullable=True),
        sa.Column("notes", sa.Text(), nullable=True),
        sa.Column("created_at", sa.DateTime(timezone=True), nullable=False),
        sa.ForeignKeyConstraint(["collection_id"], ["collections.id"], name=op.f("fk_samples_collection_id")),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_samples")),
        sa.UniqueConstraint("collection_id", "key", name=op.f("uq_samples_collection_id_key")),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "taxon_names",
        sa.Column("key", sa.Text(), nullable=False),
        sa.Column("taxon_id", ID, nullable=False),
        sa.ForeignKeyConstraint(
            ["taxon_id"], ["taxa.id"], name=op.f("fk_taxon_names_taxon_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("key", name=op.f("pk_taxon_names")),
    )
    op.create_index(op.f("ix_taxon_names_taxon_id"), "taxon_names", ["taxon_id"], unique=False)
    op.create_table(
        "trees",
        sa.Column("id", ID, nullable=False),
        sa.Column("collection_id", ID, nullable=False),
        sa.Column("origin", sa.Text(), nullable=False),
        sa.Column("parent_id", ID, nullable=True),
        sa.Column("active", sa.Boolean(), nullable=False),
        sa.Column("library_revision", sa.BigInteger(), nullable=False),
        sa.Column("pipeline_version", sa.Integer(), nullable=False),
        sa.Column("options", sa.JSON(none_as_null=True), nullable=False),
        sa.Column("created_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("created_by", sa.Text(), nullable=True),
        sa.Column("body", sa.JSON(none_as_null=True), nullable=True),
        sa.ForeignKeyConstraint(
            ["collection_id"], ["collections.id"], name=op.f("fk_trees_collection_id"), ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(
            ["parent_id"], ["trees.id"], name=op.f("fk_trees_parent_id"), ondelete="SET NULL"
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_trees")),
        sqlite_autoincrement=True,
    )
    op.create_index(op.f("ix_trees_collection_id"), "trees", ["collection_id"], unique=False)
    op.create_index(
        "uq_trees_active",
        "trees",
        ["collection_id"],
        unique=True,
        sqlite_where=sa.text("active"),
        postgresql_where=sa.text("active"),
    )
    op.create_table(
        "images",
        sa.Column("id", ID, nullable=False),
        sa.Column("collection_id", ID, nullable=False),
        sa.Column("sample_id", ID, nullable=True),
        sa.Column("sha256", sa.String(length=64), nullable=False),
        sa.Column("filename", sa.Text(), nullable=True),
        sa.Column("width", sa.Integer(), nullable=False),
        sa.Column("height", sa.Integer(), nullable=False),
        sa.Column("um_per_px", sa.Double(), nullable=True),
        sa.Column("scale_source", sa.Text(), nullable=True),
        sa.Column("plane", sa.Integer(), nullable=False),
        sa.Column("planes", sa.Integer(), nullable=False),
        sa.Column("metadata", sa.JSON(none_as_null=True), nullable=False),
        sa.Column("hint", sa.JSON(none_as_null=True), nullable=True),
        sa.Column("unassigned_taxon_id", ID, nullable=True),
        sa.Column("pipeline_version", sa.Integer(), nullable=False),
        sa.Column("problem", sa.Text(), nullable=True),
        sa.Column("created_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("created_by", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(["collection_id"], ["collections.id"], name=op.f("fk_images_collection_id")),
        sa.ForeignKeyConstraint(["sample_id"], ["samples.id"], name=op.f("fk_images_sample_id")),
        sa.ForeignKeyConstraint(["sha256"], ["originals.sha256"], name=op.f("fk_images_sha256")),
        sa.ForeignKeyConstraint(
            ["unassigned_taxon_id"], ["taxa.id"], name=op.f("fk_images_unassigned_taxon_id")
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_images")),
        sqlite_autoincrement=True,
    )
    op.create_index(op.f("ix_images_collection_id_id"), "images", ["collection_id", "id"], unique=False)
    op.create_index(op.f("ix_images_pipeline_version"), "images", ["pipeline_version"], unique=False)
    op.create_index(op.f("ix_images_sha256"), "images", ["sha256"], unique=False)
    op.create_index(op.f("ix_images_unassigned_taxon_id"), "images", ["unassigned_taxon_id"], unique=False)
    op.create_index(
        "uq_images_in_collection",
        "images",
        ["sha256", "collection_id"],
        unique=True,
        sqlite_where=sa.text("sample_id IS NULL"),
        postgresql_where=sa.text("sample_id IS NULL"),
    )
    op.create_index(
        "uq_images_in_sample",
        "images",
        ["sample_id", "sha256"],
        unique=True,
        sqlite_where=sa.text("sample_id IS NOT NULL"),
        postgresql_where=sa.text("sample_id IS NOT NULL"),
    )
    op.create_index(
        "ix_images_unassigned",
        "images",
        ["id"],
        sqlite_where=sa.text("unassigned_taxon_id IS NOT NULL"),
        postgresql_where=sa.text("unassigned_taxon_id IS NOT NULL"),
    )
    op.create_index(
        "ix_images_failed",
        "images",
        ["pipeline_version"],
        sqlite_where=sa.text("problem IS NOT NULL"),
        postgresql_where=sa.text("problem IS NOT NULL"),
    )
    op.create_table(
        "specimens",
        sa.Column("id", ID, nullable=False),
        sa.Column("image_id", ID, nullable=False),
        sa.Column("collection_id", ID, nullable=False),
        sa.Column("position", sa.Integer(), nullable=False),
        sa.Column("taxon_id", ID, nullable=True),
        sa.Column("doubt", sa.Text(), nullable=True),
        sa.Column("rejected", sa.Boolean(), nullable=False),
        sa.Column("revision", sa.BigInteger(), nullable=False),
        sa.Column("pipeline_version", sa.Integer(), nullable=False),
        sa.Column("length_um", sa.Double(), nullable=True),
        sa.Column("width_um", sa.Double(), nullable=True),
        sa.Column("striae_per_10um", sa.Double(), nullable=True),
        sa.Column("size", sa.LargeBinary(), nullable=False),
        sa.Column("signature", sa.LargeBinary(), nullable=False),
        sa.Column("shape", sa.LargeBinary(), nullable=False),
        sa.Column("embedding", sa.LargeBinary(), nullable=False),
        sa.ForeignKeyConstraint(
            ["collection_id"], ["collections.id"], name=op.f("fk_specimens_collection_id")
        ),
        sa.ForeignKeyConstraint(
            ["image_id"], ["images.id"], name=op.f("fk_specimens_image_id"), ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(["taxon_id"], ["taxa.id"], name=op.f("fk_specimens_taxon_id")),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_specimens")),
        sqlite_autoincrement=True,
    )
    op.create_index(op.f("ix_specimens_collection_id_id"), "specimens", ["collection_id", "id"], unique=False)
    op.create_index(op.f("ix_specimens_image_id"), "specimens", ["image_id"], unique=False)
    op.create_index(op.f("ix_specimens_revision"), "specimens", ["revision"], unique=False)
    op.create_index(op.f("ix_specimens_taxon_id_id"), "specimens", ["taxon_id", "id"], unique=False)
    op.create_index(
        "ix_specimens_outside_library",
        "specimens",
        ["id"],
        sqlite_where=sa.text("taxon_id IS NULL OR doubt IS NOT NULL"),
        postgresql_where=sa.text("taxon_id IS NULL OR doubt IS NOT NULL"),
    )
    op.create_index(
        "ix_specimens_outside_by_collection",
        "specimens",
        ["collection_id", "id"],
        sqlite_where=sa.text("taxon_id IS NULL OR doubt IS NOT NULL"),
        postgresql_where=sa.text("taxon_id IS NULL OR doubt IS NOT NULL"),
    )
    op.create_table(
        "reviews",
        sa.Column("id", ID, nullable=False),
        sa.Column("created_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("created_by", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_reviews")),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "determinations",
        sa.Column("id", ID, nullable=False),
        sa.Column("specimen_id", ID, nullable=False),
        sa.Column("taxon_id", ID, nullable=True),
        sa.Column("doubt", sa.Text(), nullable=True),
        sa.Column("rejected", sa.Boolean(), nullable=False),
        sa.Column("action", sa.Text(), nullable=False),
        sa.Column("review_id", ID, nullable=True),
        sa.Column("created_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("created_by", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(
            ["specimen_id"], ["specimens.id"], name=op.f("fk_determinations_specimen_id"), ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(["taxon_id"], ["taxa.id"], name=op.f("fk_determinations_taxon_id")),
        sa.ForeignKeyConstraint(["review_id"], ["reviews.id"], name=op.f("fk_determinations_review_id")),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_determinations")),
        sqlite_autoincrement=True,
    )
    op.create_index(op.f("ix_determinations_specimen_id"), "determinations", ["specimen_id"], unique=False)
    op.create_index(op.f("ix_determinations_taxon_id"), "determinations", ["taxon_id"], unique=False)
    op.create_table(
        "specimen_details",
        sa.Column("specimen_id", ID, autoincrement=False, nullable=False),
        sa.Column("hint", sa.JSON(none_as_null=True), nullable=True),
        sa.Column("quality", sa.Double(), nullable=True),
        sa.Column("flags", sa.JSON(none_as_null=True), nullable=False),
        sa.Column("measurements", sa.JSON(none_as_null=True), nullable=False),
        sa.Column("features", sa.JSON(none_as_null=True), nullable=False),
        sa.Column("efd", sa.LargeBinary(), nullable=False),
        sa.Column("outline", sa.LargeBinary(), nullable=False),
        sa.ForeignKeyConstraint(
            ["specimen_id"],
            ["specimens.id"],
            name=op.f("fk_specimen_details_specimen_id"),
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint("specimen_id", name=op.f("pk_specimen_details")),
    )
    op.create_index(op.f("ix_determinations_review_id"), "determinations", ["review_id"], unique=False)
    op.create_table(
        "predictions",
        sa.Column("specimen_id", ID, autoincrement=False, nullable=False),
        sa.Column("due", sa.Boolean(), nullable=False),
        sa.Column("taxon_id", ID, nullable=True),
        sa.Column("probability", sa.Double(), nullable=True),
        sa.Column("verdict", sa.Text(), nullable=True),
        sa.Column("library_revision", sa.BigInteger(), nullable=True),
        sa.ForeignKeyConstraint(
            ["specimen_id"], ["specimens.id"], name=op.f("fk_predictions_specimen_id"), ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(["taxon_id"], ["taxa.id"], name=op.f("fk_predictions_taxon_id")),
        sa.PrimaryKeyConstraint("specimen_id", name=op.f("pk_predictions")),
    )
    op.create_index(op.f("ix_predictions_due"), "predictions", ["due"], unique=False)
    op.create_table(
        "indices",
        sa.Column("id", ID, nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("key", sa.Text(), nullable=False),
        sa.Column("scale", sa.Text(), nullable=False),
        sa.Column("entries", sa.Integer(), nullable=False),
        sa.Column("created_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("created_by", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_indices")),
        sa.UniqueConstraint("key", name=op.f("uq_indices_key")),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "coefficients",
        sa.Column("index_id", ID, nullable=False),
        sa.Column("key", sa.Text(), nullable=False),
        sa.Column("sensitivity", sa.Double(), nullable=False),
        sa.Column("weight", sa.Double(), nullable=False),
        sa.ForeignKeyConstraint(
            ["index_id"], ["indices.id"], name=op.f("fk_coefficients_index_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("index_id", "key", name=op.f("pk_coefficients")),
    )
    op.create_table(
        "sessions",
        sa.Column("digest", sa.String(length=64), nullable=False),
        sa.Column("key_id", ID, nullable=True),
        sa.Column("is_link", sa.Boolean(), nullable=False),
        sa.Column("expires_at", sa.DateTime(timezone=True), nullable=False),
        sa.ForeignKeyConstraint(["key_id"], ["keys.id"], name=op.f("fk_sessions_key_id")),
        sa.PrimaryKeyConstraint("digest", name=op.f("pk_sessions")),
    )
    _add_first_rows()
    if op.get_bind().dialect.name == "postgresql":
        # Images are compressed already. Vectors stay in their row, or loading the index would seek for each.
        op.execute("ALTER TABLE originals ALTER COLUMN data SET STORAGE EXTERNAL")
        for vector in ("size", "signature", "shape", "embedding"):
            op.execute(f"ALTER TABLE specimens ALTER COLUMN {vector} SET STORAGE MAIN")
        op.execute("ALTER TABLE specimens SET (toast_tuple_target = 8160)")


def _add_first_rows() -> None:
    op.execute("INSERT INTO state (id, revision) VALUES (1, 0)")
    op.execute(
        "INSERT INTO collections (name, key, subject, library_revision, created_at) "
        "VALUES ('default', 'default', 'diatom', 0, CURRENT_TIMESTAMP)"
    )
