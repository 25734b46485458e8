"""Routes for trees: growing, reading, editing and choosing them."""

from typing import Annotated

from fastapi import Query, Response

from app.api.documents import HTML, SVG, TEXT, document_response, document_route
from app.api.forms import Body
from app.api.gate import TheSlowGate
from app.api.guard import TheCaller, TheStore, guarded_router
from app.science.glossary import FEATURES, Feature
from app.science.tree import MAX_DEPTH
from app.services.collections import DEFAULT
from app.services.keys import Role
from app.services.names import Name
from app.services.paging import Page, RowId
from app.services.trees import documents, editing, picture, versions
from app.services.trees.editing import Edited
from app.services.trees.edits import Edit
from app.services.trees.versions import NewTree, TreeFilter, TreeVersion, WholeTree, open_tree
from app.services.trees.views import DichotomousKey, Rule, show_key, show_rules

reads = guarded_router(Role.READ, "trees")
writes = guarded_router(Role.WRITE, "trees")


class InCollection(Body):
    collection: Name = DEFAULT


@reads.get("/features")
def list_features() -> tuple[Feature, ...]:
    """What a tree can test, and what each of a specimen's `features` means."""
    return FEATURES


@reads.get("/trees")
def list_trees(wanted: Annotated[TreeFilter, Query()], store: TheStore) -> Page[TreeVersion]:
    """Oldest first."""
    return versions.list_trees(store, wanted)


@reads.get("/trees/active")
async def get_active_tree(
    wanted: Annotated[InCollection, Query()], store: TheStore, gate: TheSlowGate
) -> WholeTree:
    """The tree that answers the collection's searches."""
    return await gate.run(lambda: versions.get_active_tree(store, wanted.collection))


@reads.get("/trees/{tree_id}")
async def get_tree(tree_id: RowId, store: TheStore, gate: TheSlowGate) -> WholeTree:
    return await gate.run(lambda: versions.get_tree(store, tree_id))


@reads.get("/trees/{tree_id}/rules")
def get_rules(tree_id: RowId, store: TheStore) -> list[Rule]:
    """An IF/THEN rule for each leaf, by taxon."""
    opened = open_tree(store, tree_id)
    return show_rules(opened.tree, opened.naming)


@reads.get("/trees/{tree_id}/rules.txt", **document_route(TEXT))
def get_rules_as_text(tree_id: RowId, store: TheStore) -> Response:
    return document_response(documents.rules_text(open_tree(store, tree_id)), TEXT)


@reads.get("/trees/{tree_id}/key")
def get_dichotomous_key(tree_id: RowId, store: TheStore) -> DichotomousKey:
    """The tree as numbered couplets."""
    return show_key(open_tree(store, tree_id).root)


@reads.get("/trees/{tree_id}/key.txt", **document_route(TEXT))
def get_key_as_text(tree_id: RowId, store: TheStore) -> Response:
    return document_response(documents.key_document(open_tree(store, tree_id), "key.txt"), TEXT)


@reads.get("/trees/{tree_id}/key.html", **document_route(HTML))
def get_key_as_page(tree_id: RowId, store: TheStore) -> Response:
    """To print, with a glossary of its characters and an index."""
    return document_response(documents.key_document(open_tree(store, tree_id), "key.html"), HTML)


@reads.get("/trees/{tree_id}/picture.svg", **document_route(SVG))
def draw_tree(
    tree_id: RowId,
    store: TheStore,
    node: Annotated[int, Query(ge=0, description="Draw the branch under this node.")] = 0,
    depth: Annotated[int | None, Query(ge=1, le=MAX_DEPTH, description="Fold what lies deeper.")] = None,
) -> Response:
    return document_response(picture.picture(open_tree(store, tree_id), node, depth), SVG)


@writes.post("/trees", status_code=201)
async def grow_tree(new: NewTree, store: TheStore, gate: TheSlowGate, caller: TheCaller) -> WholeTree:
    """Grow a tree to order. It never regrows by itself: when the library changes, it is marked stale."""
    return await gate.run(lambda: versions.grow_version(store, new, caller.name))


@writes.post("/trees/automatic", status_code=204)
def resume_automatic_trees(wanted: InCollection, store: TheStore) -> None:
    """Go back to the tree that regrows by itself."""
    versions.resume_automatic(store, wanted.collection)


@writes.post(
    "/trees/{tree_id}/edits", status_code=201, responses={200: {"model": Edited, "description": "A preview."}}
)
async def edit_tree(
    tree_id: RowId, edit: Edit, response: Response, store: TheStore, gate: TheSlowGate, caller: TheCaller
) -> Edited:
    """Make a new version with one change. The edited version stays as it was."""
    response.status_code = 200 if edit.preview else 201
    return await gate.run(lambda: editing.edit_tree(store, tree_id, edit, caller.name))


@writes.put("/trees/{tree_id}/active")
async def activate_tree(tree_id: RowId, store: TheStore, gate: TheSlowGate) -> WholeTree:
    """Let this version answer its collection's searches."""
    return await gate.run(lambda: versions.activate_tree(store, tree_id))


@writes.delete("/trees/{tree_id}", status_code=204)
def delete_tree(tree_id: RowId, store: TheStore) -> None:
    versions.delete_tree(store, tree_id)
