"""Measuring the features in `glossary`: Fischer's table 1, and those that a diatomist reads."""

import numpy as np

from app.science.arrays import Floats, Outline
from app.science.form import margins, valve_form
from app.science.fourier import fourier_descriptors
from app.science.frames import Pyramid
from app.science.geometry import Pose, find_pose, paper_geometry
from app.science.glossary import FEATURES, FOURIER, HU, TEXTURE, Feature
from app.science.moments import hu_moments
from app.science.ornament import ornament_layout
from app.science.patch import Patch, cut_patch
from app.science.symmetry import grey_axes, grey_axis_candidates, outline_symmetry
from app.science.texture import direction_histogram, texture_moments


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
        **_striae(stria_period_px, float(np.ptp(pose.outline[:, 0])), form["slenderness"], um_per_px),
        **_sizes(pose, um_per_px),
        **form,
        **_named(HU, hu_moments(patch).tolist()),
        **_named(FOURIER, fourier_descriptors(pose).tolist()),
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


def _striae(
    period: float | None, length: float, slenderness: float, um_per_px: float | None
) -> dict[str, float | None]:
    if period is None:
        return {}
    density = None if um_per_px is None else 10 / (period * um_per_px)
    count = length / period
    return {"striae_per_10um": density, "striae_per_width": count / slenderness, "striae_per_length": count}


def _grey_features(patch: Patch, sides: tuple[Floats, Floats]) -> dict[str, float]:
    histogram = direction_histogram(patch)
    if histogram is None:
        return {}
    axes = grey_axes(grey_axis_candidates(patch, histogram))
    return {
        "internal_symmetry_axes": len(axes),
        **_named(TEXTURE, list(texture_moments(histogram))),
        **ornament_layout(patch, *sides),
    }
