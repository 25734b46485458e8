"""An evaluation as one self-contained HTML file and as JSON, and the job that makes both."""

from base64 import b64encode
from functools import cache
from typing import Any

from pydantic import TypeAdapter

from app.errors import NotFound
from app.services import jobs
from app.services.documents import render
from app.services.experiments.evaluation import Evaluation, EvaluationOptions, evaluate, library_to_evaluate
from app.services.job_runs import Run
from app.services.jobs import Job
from app.services.pictures import draw_specimen
from app.services.store import Store

KIND = "evaluation"
HTML_NAME, JSON_NAME = "report.html", "report.json"
PICTURE_SIDE = 240


def report_json(evaluation: Evaluation) -> bytes:
    return TypeAdapter(Evaluation).dump_json(evaluation, indent=1)


def report_html(store: Store, evaluation: Evaluation) -> bytes:
    from app.services.experiments.plots import draw_plots

    @cache
    def picture(specimen_id: int) -> str | None:
        try:
            drawn = draw_specimen(store, specimen_id, "straightened", PICTURE_SIDE)
        except NotFound:  # deleted since
            return None
        return _data_uri(drawn.data, drawn.media_type)

    plots = {name: _data_uri(svg, "image/svg+xml") for name, svg in draw_plots(evaluation).items()}
    return render("report.html", **vars(evaluation), plots=plots, picture=picture).encode()


def _data_uri(data: bytes, media_type: str) -> str:
    return f"data:{media_type};base64,{b64encode(data).decode()}"


def submit_evaluation(store: Store, options: EvaluationOptions, by: str) -> Job:
    library_to_evaluate(store, options.collection)  # so that it is refused now, and not when its turn comes
    return jobs.submit(store, KIND, options.model_dump(), by)


def run_evaluation(run: Run) -> dict[str, Any]:
    evaluation = evaluate(run.store, EvaluationOptions(**run.job.parameters), run.report)
    run.outputs |= {HTML_NAME: report_html(run.store, evaluation), JSON_NAME: report_json(evaluation)}
    check, tree = evaluation.library_check, evaluation.trees.drawn_taxa
    return {
        "specimens": check.specimens,
        "top_1": check.top_1,
        "tree": tree.default_tree.rate if tree else None,
    }
