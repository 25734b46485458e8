"""The named features of a specimen: Fischer's table 1, and those that a diatomist reads."""

from dataclasses import dataclass

import numpy as np

from app.science.arrays import Floats, Outline
from app.science.form import margins, valve_form
from app.science.fourier import ORDERS, fourier_descriptors
from app.science.frames import Pyramid
from app.science.geometry import Pose, find_pose, paper_geometry
from app.science.moments import hu_moments
from app.science.ornament import ornament_layout
from app.science.patch import Patch, cut_patch
from app.science.symmetry import grey_axes, grey_axis_candidates, outline_symmetry
from app.science.texture import direction_histogram, texture_moments


@dataclass(frozen=True)
class Feature:
    name: str
    group: str
    label: str
    unit: str = ""
    whole: bool = False
    """Whether the feature counts something, and so takes whole numbers only."""


PAPER_GROUPS = ("symmetry", "moments", "fourier", "geometry", "texture")
READABLE_GROUPS = ("symmetry", "geometry", "form", "striae", "ornament")
GROUPS = (*PAPER_GROUPS, "form", "striae", "ornament")

_HU = tuple(Feature(f"hu_{number}", "moments", f"Hu moment {number}") for number in range(1, 8))
_FOURIER = tuple(
    Feature(
        f"fourier_{'plus' if order > 0 else 'minus'}_{abs(order)}", "fourier", f"Fourier descriptor {order:+}"
    )
    for order in ORDERS
)
_TEXTURE = (
    Feature("texture_mean", "texture", "mean edge direction", "°"),
    Feature("texture_variance", "texture", "variance of edge directions", "deg²"),
    Feature("texture_skewness", "texture", "skewness of edge directions"),
    Feature("texture_kurtosis", "texture", "kurtosis of edge directions"),
)

FEATURES = (
    Feature("symmetry_class", "symmetry", "number of symmetry axes", whole=True),
    Feature("rotational_symmetry", "symmetry", "degree of rotational symmetry", whole=True),
    Feature("internal_symmetry_axes", "symmetry", "number of symmetry axes of the ornament", whole=True),
    Feature("length_um", "geometry", "length", "µm"),
    Feature("width_um", "geometry", "width", "µm"),
    Feature("length_width_ratio", "geometry", "length-to-width ratio"),
    Feature("area_um2", "geometry", "area", "µm²"),
    Feature("striae_per_10um", "striae", "stria density", "in 10 µm"),
    Feature("striae_per_width", "striae", "striae in a stretch of one valve width"),
    Feature("slenderness", "form", "length over greatest width"),
    Feature("end_bluntness", "form", "bluntness of the ends"),
    Feature("end_width", "form", "relative width of the ends"),
    Feature("end_constriction", "form", "constriction below the ends (capitate)"),
    Feature("width_at_5", "form", "relative width at 5% of the length"),
    Feature("width_at_15", "form", "relative width at 15% of the length"),
    Feature("width_at_30", "form", "relative width at 30% of the length"),
    Feature("central_constriction", "form", "constriction of the middle"),
    Feature("heteropolarity", "form", "heteropolarity"),
    Feature("dorsiventrality", "form", "dorsiventrality"),
    Feature("ventral_convexity", "form", "convexity of the ventral margin"),
    Feature("dorsal_convexity", "form", "convexity of the dorsal margin"),
    Feature("sigmoidity", "form", "sigmoid curvature"),
    Feature("rectangularity", "form", "mean width over greatest width"),
    Feature("solidity", "form", "solidity"),
    Feature("circularity", "form", "circularity"),
    Feature("transverse_ornament", "ornament", "share of the ornament that runs across the valve"),
    Feature("stria_radiation", "ornament", "radiation of the striae", "°"),
    Feature("axial_ornament", "ornament", "relative striation of the axial area"),
    Feature("axial_line", "ornament", "relative strength of the raphe or sternum"),
    Feature("central_ornament", "ornament", "relative striation beside the centre"),
    *_HU,
    *_FOURIER,
    *_TEXTURE,
)
READABLE_FEATURES = tuple(feature for feature in FEATURES if feature.group in READABLE_GROUPS)
FEATURES_BY_NAME = {feature.name: feature for feature in FEATURES}


def compute_features(
    grey: Pyramid | None, outline: Outline, um_per_px: float | None, stria_period_px: float | None = None
) -> dict[str, float | None]:
    """Every feature in FEATURES, in order. Sizes are None without a scale, and textures without pixels."""
    pose = find_pose(outline)
    patch = cut_patch(grey, pose)
    symmetry = outline_symmetry(pose)
    sides = margins(*pose.outline.T)
    form = valve_form(pose, *sides)
    values = {
        "symmetry_class": symmetry.symmetry_class,
        "rotational_symmetry": symmetry.rotational_degree,
        **_striae(stria_period_px, float(np.ptp(pose.outline[:, 0])) / form["slenderness"], um_per_px),
        **_sizes(pose, um_per_px),
        **form,
        **_named(_HU, hu_moments(patch).tolist()),
        **_named(_FOURIER, fourier_descriptors(pose).tolist()),
        **_grey_features(patch, sides),
    }
    return {feature.name: values.get(feature.name) for feature in FEATURES}


def _named(features: tuple[Feature, ...], values: list[float]) -> dict[str, float]:
    return {feature.name: value for feature, value in zip(features, values, strict=True)}


def _sizes(pose: Pose, um_per_px: float | None) -> dict[str, float]:
    length, width, area = paper_geometry(pose)
    sizes = {"length_width_ratio": length / width} if width else {}
    if um_per_px is not None:
        sizes |= {"length_um": length * um_per_px, "width_um": width * um_per_px}
        sizes["area_um2"] = area * um_per_px * um_per_px
    return sizes


def _striae(period: float | None, breadth: float, um_per_px: float | None) -> dict[str, float | None]:
    if period is None:
        return {}
    density = None if um_per_px is None else 10 / (period * um_per_px)
    return {"striae_per_10um": density, "striae_per_width": breadth / period}


def _grey_features(patch: Patch, sides: tuple[Floats, Floats]) -> dict[str, float]:
    histogram = direction_histogram(patch)
    if histogram is None:
        return {}
    axes = grey_axes(grey_axis_candidates(patch, histogram))
    return {
        "internal_symmetry_axes": len(axes),
        **_named(_TEXTURE, list(texture_moments(histogram))),
        **ornament_layout(patch, *sides),
    }
