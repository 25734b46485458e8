"""The report's plots, as SVG. Importing this module loads matplotlib, which is slow."""

import io
from collections.abc import Iterable, Sequence
from typing import Any

from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from app.science.trials import Accuracy
from app.services.experiments.evaluation import Evaluation
from app.services.experiments.retrieval import HARMONICS_TRIED, METHODS, Kind, RetrievalResults
from app.services.experiments.tree_trials import Recognition

# Okabe and Ito's colours, which colour-blind eyes tell apart; the markers do so in print.
_LOOKS: list[dict[str, Any]] = [
    {"color": color, "marker": marker}
    for color, marker in zip(["#0072b2", "#d55e00", "#009e73"], "os^", strict=True)
]
_STYLE: Any = {
    "svg.fonttype": "none",
    "font.size": 10,
    "axes.titlesize": 10,
    "axes.titlepad": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "grid.color": "#e6e9ee",
    "legend.frameon": False,
    "lines.markersize": 4,
}
_NOVELTY = {
    "distorted": "stored, distorted up to 10%",
    "new_specimen": "new specimen of a known taxon",
    "new_taxon": "taxon not in the library",
}


def draw_plots(evaluation: Evaluation) -> dict[str, bytes]:
    retrieval = evaluation.retrieval
    with rc_context(_STYLE):
        figures = {
            "stretch": _distortion(retrieval, "stretch", "stretch along x (%)"),
            "random": _distortion(retrieval, "random", "share of the outline that is dented (%)"),
            "nearest": _nearest(retrieval),
            "harmonics": _harmonics(retrieval),
        }
        if points := evaluation.trees.by_samples:
            figures["samples"] = _by_samples(points)
        return {name: _svg(figure) for name, figure in figures.items()}


def _panels(*titles: str) -> tuple[Figure, list[Axes]]:
    figure = Figure(figsize=(9.4, 3.3), layout="constrained")
    return figure, [figure.add_subplot(1, len(titles), at, title=title) for at, title in enumerate(titles, 1)]


def _rates(axes: Axes, series: int, label: str, points: Iterable[tuple[int, Accuracy]]) -> None:
    known = [(x, accuracy.rate) for x, accuracy in points if accuracy.rate is not None]
    axes.plot(
        [x for x, _ in known], [rate for _, rate in known], label=label, clip_on=False, **_LOOKS[series]
    )
    axes.set_ylim(0, 1)
    axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))


def _with_legend(figure: Figure) -> Figure:
    entries = {
        label: line
        for axes in figure.axes
        for line, label in zip(*axes.get_legend_handles_labels(), strict=True)
    }
    figure.legend(entries.values(), entries.keys(), loc="outside upper center", ncols=len(entries) or 1)
    return figure


def _distortion(results: RetrievalResults, kind: Kind, x_label: str) -> Figure:
    figure, (itself, taxon) = _panels(
        "The first match is the specimen itself", "The first match is of its taxon"
    )
    for series, method in enumerate(METHODS):
        own = [each for each in results.distorted if (each.kind, each.method) == (kind, method)]
        _rates(itself, series, method, ((each.percent, each.itself) for each in own))
        _rates(taxon, series, method, ((each.percent, each.its_taxon) for each in own))
    for axes in figure.axes:
        axes.set_xlabel(x_label)
    return _with_legend(figure)


def _nearest(results: RetrievalResults) -> Figure:
    figure, panels = _panels(*METHODS)
    for each in results.nearest:
        colour = _LOOKS[list(_NOVELTY).index(each.queries)]["color"]
        panels[METHODS.index(each.method)].ecdf(each.distances, label=_NOVELTY[each.queries], color=colour)
    for axes in panels:
        axes.set(xlabel="distance to the first match", xlim=(0, None))
        axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    panels[0].set_ylabel("queries within that distance")
    return _with_legend(figure)


def _harmonics(results: RetrievalResults) -> Figure:
    figure, (taxon, itself) = _panels(
        "The nearest other specimen is of its taxon", "A specimen distorted up to 10% finds itself"
    )
    _rates(taxon, 0, "left out", ((each.harmonics, each.its_taxon) for each in results.harmonics))
    _rates(itself, 1, "stretched", ((each.harmonics, each.stretched) for each in results.harmonics))
    _rates(itself, 2, "dented", ((each.harmonics, each.dented) for each in results.harmonics))
    for axes in figure.axes:
        axes.set(xscale="log", xlabel="harmonics")
        axes.set_xticks(HARMONICS_TRIED, map(str, HARMONICS_TRIED))
        axes.minorticks_off()
    return _with_legend(figure)


def _by_samples(points: Sequence[Recognition]) -> Figure:
    figure, (species, genera, sizes) = _panels(
        "Taxa named rightly", "Genera named rightly", "Specimens in the trial"
    )
    for axes, level, label, dashes in ((species, "species", "taxa", "-"), (genera, "genus", "genera", "--")):
        own = [point for point in points if point.level == level]
        _rates(axes, 0, "Frustule’s tree", ((point.least_samples, point.default_tree) for point in own))
        _rates(axes, 1, "the paper’s tree", ((point.least_samples, point.papers_tree) for point in own))
        sizes.plot(
            [p.least_samples for p in own],
            [p.specimens for p in own],
            dashes,
            marker=".",
            color="#555e6b",
            label=label,
        )
    sizes.set_ylim(0, None)
    for axes in figure.axes:
        axes.set(xlabel="fewest samples in a class", xlim=(1.5, 10.5))
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    return _with_legend(figure)


def _svg(figure: Figure) -> bytes:
    file = io.BytesIO()
    figure.savefig(file, format="svg", metadata={"Date": None, "Creator": None})
    return file.getvalue()
