"""Making an edit: a new version of the tree, and what the change does to today's library."""

from dataclasses import dataclass, replace

from app.science.arrays import Mask
from app.science.examples import Examples
from app.science.grafting import Router, grafted, locate, without_dead_branches
from app.science.tree import Leaf, Tree, node_count, nodes
from app.science.trials import Accuracy
from app.services.store import Store
from app.services.trees.active import add_version
from app.services.trees.edits import Edit, Site
from app.services.trees.names import Naming
from app.services.trees.training import training_set
from app.services.trees.versions import WholeTree, open_tree, version_row
from app.services.trees.views import show_nodes
from app.storage.columns import now

NAMES_IN_A_WARNING = 5


@dataclass(frozen=True)
class Change:
    """How many of a taxon's specimens were and are named rightly."""

    taxon: str
    before: int
    after: int


@dataclass(frozen=True)
class Edited:
    """Both accuracies are on today's library. In a preview the tree has no id."""

    tree: WholeTree
    before: Accuracy
    after: Accuracy
    changes: list[Change]
    warnings: list[str]


def edit_tree(store: Store, tree_id: int, edit: Edit, by: str) -> Edited:
    opened = open_tree(store, tree_id)
    opened.check_node(edit.node)
    library = training_set(store, opened.collection, opened.recipe)
    examples, naming, router = library.examples, library.naming, Router(library.examples)
    node, path = locate(opened.tree, edit.node)
    site = Site(store, replace(opened, naming=naming), router, node, path, router.reaching(path))
    branch, note = edit.apply(site)
    living = without_dead_branches(branch, path)
    tree = router.recounted(grafted(opened.tree, edit.node, living))
    recipe = opened.recipe.model_copy(update={"note": note, "cross_validated": None, "accuracy": None})
    new_id, active = None, False
    if not edit.preview:
        with store.database.write() as write:
            was_active = version_row(write.connection, tree_id).active
            active = was_active if edit.activate is None else edit.activate
            # The rest of the tree is as old as it was, so it stays as stale as it was.
            ages = {name: opened.row._mapping[name] for name in ("library_revision", "pipeline_version")}
            new_id = add_version(
                write,
                opened.collection.id,
                tree,
                recipe,
                origin="edited",
                parent_id=tree_id,
                active=active,
                created_by=by,
                **ages,
            )
    before, after = examples.named_rightly(opened.tree), examples.named_rightly(tree)
    version = replace(
        opened.version,
        id=new_id,
        origin="edited",
        parent_id=tree_id,
        active=active,
        note=note,
        created_at=now(),
        created_by=by,
        nodes=node_count(tree),
        leaves=tree.leaves,
        depth=tree.depth,
        specimens=tree.size,
        cross_validated=None,
    )
    return Edited(
        WholeTree(**vars(version), accuracy=Accuracy.of(after), root=show_nodes(tree, naming)),
        Accuracy.of(before),
        Accuracy.of(after),
        _changes(examples, naming, before, after),
        _warnings(opened.tree, tree, locate(tree, edit.node)[0], branch.leaves - living.leaves, naming),
    )


def _changes(examples: Examples, naming: Naming, before: Mask, after: Mask) -> list[Change]:
    """The greatest loss first."""
    old, new = examples.counts(before), examples.counts(after)
    each = (Change(naming.name(label), old.get(label, 0), new.get(label, 0)) for label in examples.names)
    return sorted((c for c in each if c.before != c.after), key=lambda c: (c.after - c.before, c.taxon))


def _warnings(old: Tree, new: Tree, branch: Tree, dead: int, naming: Naming) -> list[str]:
    def leaves(tree: Tree) -> list[Leaf]:
        return [node for node in nodes(tree) if isinstance(node, Leaf)]

    def listed(labels: set[str]) -> str:
        names = sorted(map(naming.name, labels))
        more = len(names) - NAMES_IN_A_WARNING
        return ", ".join(names[:NAMES_IN_A_WARNING]) + (f" and {more} more" if more > 0 else "")

    warnings = []
    if dead:
        warnings.append(f"Leaves that no values could reach any more were removed: {dead}.")
    if lost := {leaf.label for leaf in leaves(old)} - {leaf.label for leaf in leaves(new)}:
        warnings.append(f"The tree no longer names {listed(lost)}.")
    if empty := {leaf.label for leaf in leaves(branch) if not leaf.size}:
        warnings.append(f"No specimen of the library reaches a leaf of {listed(empty)}.")
    return warnings
