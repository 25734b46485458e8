"""All the experiments on one library."""

from dataclasses import dataclass
from datetime import datetime
from importlib.metadata import version

from pydantic import BaseModel, ConfigDict, Field

from app.errors import InvalidInput
from app.services.collections import DEFAULT
from app.services.experiments import retrieval, tree_trials
from app.services.experiments.library import Library
from app.services.experiments.library_check import LibraryCheck, Seed, check_library
from app.services.experiments.progress import Listener, Progress
from app.services.experiments.retrieval import RetrievalResults
from app.services.experiments.tree_trials import TreeResults
from app.services.names import Name
from app.services.store import Store
from app.storage.columns import now
from app.vision.specimens import PIPELINE_VERSION, Subject

MAX_QUERIES = 2000


class EvaluationOptions(BaseModel):
    model_config = ConfigDict(extra="forbid")

    collection: Name = DEFAULT
    queries: int = Field(
        default=50, ge=1, le=MAX_QUERIES, description="Specimens to distort; a second or so each."
    )
    seed: Seed = 0


@dataclass(frozen=True)
class Evaluation:
    """The same library, options and version of Frustule give the same figures."""

    collection: str
    subject: Subject
    seed: int
    created_at: datetime
    version: str
    pipeline_version: int
    library_check: LibraryCheck
    trees: TreeResults
    retrieval: RetrievalResults


def library_to_evaluate(store: Store, collection: str) -> Library:
    library = Library(store, collection)
    if (size := len(library.rows)) < 2:
        raise InvalidInput(
            f"An evaluation needs two named specimens, and '{library.collection.name}' has {size}."
        )
    return library


def evaluate(store: Store, options: EvaluationOptions, listener: Listener) -> Evaluation:
    library = library_to_evaluate(store, options.collection)
    progress = Progress(listener, stages=1 + tree_trials.STAGES + retrieval.STAGES)
    return Evaluation(
        collection=library.collection.name,
        subject=library.collection.subject,
        seed=options.seed,
        created_at=now(),
        version=version("frustule"),
        pipeline_version=PIPELINE_VERSION,
        library_check=check_library(library, None, options.seed, progress),
        trees=tree_trials.try_trees(library, options.seed, progress),
        retrieval=retrieval.try_retrieval(library, options.queries, options.seed, progress),
    )
