"""Which specimens a tree is grown on, and how."""

from dataclasses import dataclass
from typing import Any

from pydantic import BaseModel, ConfigDict, Field
from sqlalchemy import Connection, Row, func, select

from app.science.examples import Examples, feature_row
from app.science.glossary import GROUPS, READABLE_GROUPS, Group, in_groups
from app.science.grafting import Router
from app.science.induction import Growth, grow_tree
from app.science.pruning import limited, pruned
from app.science.tree import MAX_DEPTH, Tree
from app.science.trials import Accuracy
from app.services.names import Name, name_key
from app.services.store import Store
from app.services.trees.names import Level, Naming
from app.storage.mirror import read_taxa
from app.storage.tables import IN_LIBRARY, collections, specimen_details, specimens, taxa
from app.vision.specimens import PIPELINE_VERSION

# On valves, the features that a diatomist reads are also the more accurate ones. Other objects need them all.
DEFAULT_GROUPS = {"diatom": READABLE_GROUPS, "general": GROUPS}
# Bounds the time and memory of one growth. A larger library gives each taxon's newest specimens.
MAX_TRAINING_SPECIMENS = 50_000


class GrowthOptions(BaseModel):
    model_config = ConfigDict(extra="forbid")

    groups: list[Group] | None = Field(
        default=None, min_length=1, max_length=len(GROUPS), description="Of features.", examples=[None]
    )
    max_depth: int | None = Field(
        default=None, ge=1, le=MAX_DEPTH, description="Tests on the way to a leaf.", examples=[None]
    )
    min_leaf: int = Field(default=1, ge=1, le=MAX_TRAINING_SPECIMENS, description="Specimens in a leaf.")

    def growth(self, subject: str) -> Growth:
        features = in_groups(*self.groups or DEFAULT_GROUPS[subject])
        return Growth(features, self.max_depth or MAX_DEPTH, self.min_leaf)


class TreeOptions(GrowthOptions):
    collections: list[Name] = Field(
        default=[], max_length=1000, description="Grow on these, in place of its own.", examples=[[]]
    )
    genus: list[Name] = Field(default=[], max_length=1000, description="Only these genera.", examples=[[]])
    taxon: list[Name] = Field(default=[], max_length=1000, description="Only these taxa.", examples=[[]])
    level: Level = Field(default="species", description="What the leaves name.")
    max_leaves: int | None = Field(default=None, ge=2, le=MAX_TRAINING_SPECIMENS, examples=[None])
    prune: bool = Field(default=False, description="Drop the tests that only peel off a stray specimen.")

    def grow(self, examples: Examples, subject: str) -> Tree:
        tree = grow_tree(examples, self.growth(subject))
        if self.prune:
            tree = Router(examples).recounted(pruned(tree))
        return limited(tree, self.max_leaves) if self.max_leaves else tree


class Recipe(TreeOptions):
    """What is stored beside a tree: its options, and what a listing shows without reading the tree."""

    taxon_ids: list[int] = []  # of `taxon`, whose names may change
    note: str | None = None
    cross_validated: Accuracy | None = None
    accuracy: Accuracy | None = None  # of an automatic tree; it holds until that is stale
    leaves: int = 0
    depth: int = 0
    specimens: int = 0

    def stored_with(self, tree: Tree) -> dict[str, Any]:
        return self.model_dump(mode="json") | {
            "leaves": tree.leaves,
            "depth": tree.depth,
            "specimens": tree.size,
        }

    def sources(self, collection: Row[Any]) -> list[str]:
        """The keys of the collections that the tree is grown on."""
        return [name_key(name) for name in self.collections] or [collection.key]


@dataclass(frozen=True)
class TrainingSet:
    examples: Examples
    naming: Naming
    library_revision: int


def training_set(store: Store, collection: Row[Any], recipe: Recipe) -> TrainingSet:
    """Today's library, as far as the recipe covers it."""
    among = select(collections.c.id).where(
        collections.c.key.in_(recipe.sources(collection)), collections.c.subject == collection.subject
    )
    with store.database.read() as connection:
        revision = connection.scalar(among.with_only_columns(func.max(collections.c.library_revision)))
        rows, taxon_ids = _features(connection, list(connection.scalars(among)), recipe)
        naming = Naming(read_taxa(connection), recipe.level)  # the mirror would load every vector as well
    return TrainingSet(Examples.of(rows, [*map(naming.label_of, taxon_ids)]), naming, revision or 0)


def _features(
    connection: Connection, collection_ids: list[int], recipe: Recipe
) -> tuple[list[Any], list[int]]:
    wanted = select(specimens.c.id, specimens.c.taxon_id).where(
        specimens.c.collection_id.in_(collection_ids),
        IN_LIBRARY,
        specimens.c.pipeline_version == PIPELINE_VERSION,
    )
    if recipe.genus:
        of_genera = select(taxa.c.id).where(taxa.c.genus_key.in_(map(name_key, recipe.genus)))
        wanted = wanted.where(specimens.c.taxon_id.in_(of_genera))
    if recipe.taxon_ids:
        merged = select(func.coalesce(taxa.c.merged_into_id, taxa.c.id)).where(
            taxa.c.id.in_(recipe.taxon_ids)
        )
        wanted = wanted.where(specimens.c.taxon_id.in_(merged))
    turn = func.row_number().over(partition_by=specimens.c.taxon_id, order_by=specimens.c.id.desc())
    chosen = wanted.order_by(turn, specimens.c.id).limit(MAX_TRAINING_SPECIMENS).subquery()
    query = select(specimen_details.c.features, chosen.c.taxon_id).join(
        chosen, chosen.c.id == specimen_details.c.specimen_id
    )
    found = [
        (feature_row(row.features), row.taxon_id) for row in connection.execute(query.order_by(chosen.c.id))
    ]
    return [values for values, _ in found], [taxon_id for _, taxon_id in found]
