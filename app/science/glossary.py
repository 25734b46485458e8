"""The features by name: what each is called in a rule, its unit and its meaning."""

from dataclasses import dataclass
from typing import Literal, get_args

from app.science.fourier import ORDERS

Group = Literal["symmetry", "moments", "fourier", "geometry", "texture", "form", "striae", "ornament"]

GROUPS: tuple[Group, ...] = get_args(Group)
PAPER_GROUPS: tuple[Group, ...] = ("symmetry", "moments", "fourier", "geometry", "texture")
READABLE_GROUPS: tuple[Group, ...] = ("symmetry", "geometry", "form", "striae", "ornament")


@dataclass(frozen=True)
class Feature:
    """A `whole` feature counts something. A `familiar` one is in any flora, and trees prefer it.

    A `relative` one is positive, and varies in proportion to its value.
    `sides` say in a key's words what a low and a high value look like.
    """

    name: str
    group: Group
    label: str
    meaning: str
    unit: str = ""
    whole: bool = False
    familiar: bool = False
    relative: bool = False
    sides: tuple[str, str] | None = None

    def amount(self, number: float) -> str:
        return f"{number:.15g}{'' if self.unit in ('', '°') else ' '}{self.unit}"


HU = tuple(
    Feature(
        f"hu_{number}",
        "moments",
        f"Hu moment {number}",
        "An invariant of the grey levels inside the outline.",
    )
    for number in range(1, 8)
)
FOURIER = tuple(
    Feature(
        f"fourier_{'plus' if order > 0 else 'minus'}_{abs(order)}",
        "fourier",
        f"Fourier descriptor {order:+}",
        "The size of this harmonic of the outline, over that of the first.",
    )
    for order in ORDERS
)
_DIRECTIONS = "Of the grey-level gradient's directions, measured from the long axis."
TEXTURE = (
    Feature("texture_mean", "texture", "mean edge direction", _DIRECTIONS, "°"),
    Feature("texture_variance", "texture", "variance of edge directions", _DIRECTIONS, "deg²"),
    Feature("texture_skewness", "texture", "skewness of edge directions", _DIRECTIONS),
    Feature("texture_kurtosis", "texture", "kurtosis of edge directions", _DIRECTIONS),
)

# fmt: off
FEATURES = (
    Feature("symmetry_class", "symmetry", "number of symmetry axes", whole=True, familiar=True,
            meaning="Of the outline: 1 for a club or crescent, 2 for a boat, 4 for four or more.",
            sides=("Outline less symmetric", "Outline more symmetric")),
    Feature("rotational_symmetry", "symmetry", "degree of rotational symmetry", whole=True, familiar=True,
            meaning="1 for none, 2 if a half turn gives the same outline, 8 for a disc.",
            sides=("Less symmetric when turned", "More symmetric when turned")),
    Feature("internal_symmetry_axes", "symmetry", "number of symmetry axes of the ornament", whole=True,
            meaning="Lines that mirror the pattern on the valve face.",
            sides=("Ornament less symmetric", "Ornament more symmetric")),
    Feature("length_um", "geometry", "length", unit="µm", familiar=True, relative=True,
            meaning="Along the long axis.",
            sides=("Shorter", "Longer")),
    Feature("width_um", "geometry", "width", unit="µm", familiar=True, relative=True,
            meaning="Across the centre.",
            sides=("Narrower", "Wider")),
    Feature("length_width_ratio", "geometry", "length-to-width ratio", familiar=True, relative=True,
            meaning="Length on the long axis over width across the centre.",
            sides=("Stouter", "More elongate")),
    Feature("area_um2", "geometry", "area", unit="µm²", relative=True,
            meaning="Inside the outline.",
            sides=("Smaller", "Larger")),
    Feature("striae_per_10um", "striae", "stria density", unit="in 10 µm", familiar=True, relative=True,
            meaning="Near the middle of the valve, or at a disc's margin.",
            sides=("Striae coarser", "Striae denser")),
    Feature("striae_per_width", "striae", "striae in one valve width", familiar=True, relative=True,
            meaning="Counted along a stretch as long as the valve is wide.",
            sides=("Striae coarser", "Striae denser")),
    Feature("striae_per_length", "striae", "striae in one valve length", familiar=True, relative=True,
            meaning="From tip to tip, at the spacing found near the middle.",
            sides=("Striae fewer", "Striae more numerous")),
    Feature("slenderness", "form", "length over greatest width", familiar=True, relative=True,
            meaning="Width is taken across the valve, however it curves.",
            sides=("Stouter", "More slender")),
    Feature("end_bluntness", "form", "bluntness of the ends", familiar=True, relative=True,
            meaning="Relative width a quarter of a valve width from the tip. A semicircle has 0.87.",
            sides=("Ends more acute", "Ends blunter")),
    Feature("end_width", "form", "relative width of the ends", familiar=True,
            meaning="Width at half the greatest width from the tip, over the greatest width.",
            sides=("Ends narrower", "Ends broader")),
    Feature("end_constriction", "form", "constriction below the ends", familiar=True,
            meaning="Depth of the neck, over the greatest width. Above 0 for capitate ends.",
            sides=("Ends less capitate", "Ends more capitate")),
    Feature("end_protraction", "form", "protraction of the ends", familiar=True,
            meaning="Below 0 for rounded ends, near 0 for wedges, above 0 for rostrate or capitate ones.",
            sides=("Ends less drawn out", "Ends more drawn out")),
    Feature("narrower_end", "form", "relative width of the narrower end", familiar=True,
            meaning="At 8% of the length from its tip, over the greatest width.",
            sides=("One end or both narrower", "Both ends broader")),
    Feature("wider_end", "form", "relative width of the wider end", familiar=True,
            meaning="At 8% of the length from its tip, over the greatest width.",
            sides=("Both ends narrower", "One end or both broader")),
    Feature("width_at_5", "form", "relative width at 5% of the length",
            meaning="Over the greatest width; the mean of both ends.",
            sides=("Tips narrower", "Tips broader")),
    Feature("width_at_15", "form", "relative width at 15% of the length",
            meaning="Over the greatest width; the mean of both ends.",
            sides=("Narrower near the ends", "Broader near the ends")),
    Feature("width_at_30", "form", "relative width at 30% of the length",
            meaning="Over the greatest width; the mean of both ends.",
            sides=("Tapering sooner", "Tapering later")),
    Feature("central_constriction", "form", "constriction of the middle", familiar=True,
            meaning="Depth of the waist, over the greatest width. 0 for none.",
            sides=("Middle less constricted", "Middle more constricted")),
    Feature("heteropolarity", "form", "heteropolarity", familiar=True,
            meaning="How much wider one half is than the other, over the greatest width. 0 is isopolar.",
            sides=("More nearly isopolar", "More heteropolar")),
    Feature("dorsiventrality", "form", "dorsiventrality", familiar=True,
            meaning="How far the midline arches, in valve widths. 0 is straight.",
            sides=("Straighter", "More arched")),
    Feature("ventral_convexity", "form", "convexity of the ventral margin", familiar=True,
            meaning="The bulge of the straighter margin, in valve widths. Below 0 is concave.",
            sides=("Ventral margin less convex", "Ventral margin more convex")),
    Feature("dorsal_convexity", "form", "convexity of the dorsal margin", familiar=True,
            meaning="How far the more arched margin bulges at the middle, in valve widths.",
            sides=("Dorsal margin flatter", "Dorsal margin more convex")),
    Feature("sigmoidity", "form", "sigmoid curvature", familiar=True,
            meaning="The S in the midline, in valve widths. 0 for none.",
            sides=("Less sigmoid", "More sigmoid")),
    Feature("rectangularity", "form", "mean width over greatest width",
            meaning="0.5 for a rhombus, 0.79 for an ellipse, near 1 for a linear valve.",
            sides=("More lanceolate", "More linear")),
    Feature("solidity", "form", "solidity",
            meaning="Area over that of the convex hull. 1 if no margin is concave.",
            sides=("Margins more concave", "Margins more convex")),
    Feature("circularity", "form", "circularity",
            meaning="4π × area over the squared perimeter. 1 for a disc, near 0 for a needle.",
            sides=("Less round", "Rounder")),
    Feature("transverse_ornament", "ornament", "share of the ornament that runs across", relative=True,
            meaning="Near 1 for bold, unbroken striae; lower for faint or dotted ones, or lengthwise lines.",
            sides=("Striae less dominant", "Striae more dominant")),
    Feature("stria_radiation", "ornament", "radiation of the striae at the middle", unit="°", familiar=True,
            meaning="Above 0 is radiate, 0 parallel, below 0 convergent.",
            sides=("Middle striae less radiate", "Middle striae more radiate")),
    Feature("end_radiation", "ornament", "radiation of the striae at the ends", unit="°", familiar=True,
            meaning="Above 0 is radiate, 0 parallel, below 0 convergent.",
            sides=("End striae less radiate", "End striae more radiate")),
    Feature("stria_fineness", "ornament", "fineness of the striae", relative=True,
            meaning="About 1 on a small, coarse valve; 5 or more on a large, finely striate one.",
            sides=("Striae coarser for its size", "Striae finer for its size")),
    Feature("line_fineness", "ornament", "fineness of lengthwise lines", relative=True,
            meaning="For the valve's size: low for a broad raphe or ribs, high for many thin lines.",
            sides=("Lengthwise lines broader", "Lengthwise lines finer")),
    Feature("punctation", "ornament", "punctation of the striae", relative=True,
            meaning="About 0.2 for solid, parallel striae; 0.5 or more for dotted or very radiate ones.",
            sides=("Striae more solid", "Striae more punctate")),
    Feature("axial_ornament", "ornament", "striation of the axial area", relative=True,
            meaning="Relative to the flanks. Near 0 for a wide, clear axial area; 1 if striae cross it.",
            sides=("Axial area clearer", "Axial area more striate")),
    Feature("axial_line", "ornament", "strength of the raphe or sternum", relative=True,
            meaning="Lengthwise lines on the axis, relative to the ornament of the flanks.",
            sides=("Raphe or sternum fainter", "Raphe or sternum bolder")),
    Feature("lateral_lines", "ornament", "strength of lines beside the axis", relative=True,
            meaning="Canals, lateral areas or an eccentric raphe, relative to lines on the axis.",
            sides=("Lines keep to the axis", "More lines off the axis")),
    Feature("central_area", "ornament", "striation of the central area", relative=True,
            meaning="Relative to the flanks. Near 0 for a large, clear central area.",
            sides=("Central area clearer", "Central area more marked")),
    Feature("central_ornament", "ornament", "striation beside the centre", relative=True,
            meaning="Relative to the flanks. Near 0 for a broad fascia; above 1 for a narrow stauros.",
            sides=("Clearer beside the centre", "More marked beside the centre")),
    *HU,
    *FOURIER,
    *TEXTURE,
)
# fmt: on
FEATURES_BY_NAME = {feature.name: feature for feature in FEATURES}


def in_groups(*groups: Group) -> tuple[Feature, ...]:
    return tuple(feature for feature in FEATURES if feature.group in groups)
