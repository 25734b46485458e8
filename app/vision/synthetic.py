"""Synthetic diatom valves with known outlines and measurements, for the demo library and for tests.

>>> drawing = draw([Valve("club", length_um=30, angle_deg=20)], um_per_px=0.1, seed=1)
>>> drawing.pixels.ndim, len(drawing.outlines)
(2, 1)
"""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from app.science.arrays import Floats, Outline, Pixels
from app.science.frames import rotation

_SUPERSAMPLING = 2
_BLUR_UM = 0.065  # About an oil objective's: 30 striae in 10 µm keep half their contrast.
_HALO_REACH_UM = 1.5
_POINTS_PER_SIDE = 200


@dataclass(frozen=True)
class Form:
    """A kind of valve at its typical size. `taper` holds relative widths at even steps from pole to pole."""

    taxon: str
    description: str
    length_um: float
    width_um: float
    striae_per_10um: float
    taper: tuple[float, ...] = (1.0, 1.0)
    bluntness: float = 2.0  # Exponent of the superellipse under the taper: 2 is an ellipse, 10 a bar.
    arch: float = 0.0  # Sideways bend of the middle, as a share of the length.
    twist: float = 0.0  # Opposite bends of the two poles, likewise.
    fan: float = 0.0  # Slope at which striae spread away from the centre.
    central_area: float = 0.5  # Its reach across the valve, as a share of the width.
    raphe: bool = True
    punctate: bool = False
    centric: bool = False


FORMS = {
    "naviculoid": Form(
        "Synthetica naviculoides",
        "Synthetic. Boat-shaped, with a straight raphe and striae that fan out from the centre.",
        length_um=36, width_um=8.5, striae_per_10um=12,
        taper=(0.3, 0.52, 0.78, 0.94, 1, 0.94, 0.78, 0.52, 0.3), bluntness=4, fan=0.3,
    ),
    "club": Form(
        "Synthetica clavata",
        "Synthetic. Club-shaped, with a broad head pole and a narrow foot pole.",
        length_um=32, width_um=9, striae_per_10um=10,
        taper=(0.85, 0.88, 0.92, 1, 0.92, 0.72, 0.5, 0.36, 0.3), bluntness=5, fan=0.15,
    ),
    "crescent": Form(
        "Synthetica lunata",
        "Synthetic. Crescent-shaped, with an arched raphe and coarse, punctate striae.",
        length_um=34, width_um=8.5, striae_per_10um=9,
        taper=(0.34, 0.54, 0.79, 0.95, 1, 0.95, 0.79, 0.54, 0.34), bluntness=5,
        arch=0.19, fan=0.1, central_area=0.3, punctate=True,
    ),
    "sigmoid": Form(
        "Synthetica sigmoidea",
        "Synthetic. S-shaped, with fine striae crossed by rows of pores.",
        length_um=52, width_um=8, striae_per_10um=18,
        taper=(0.36, 0.68, 0.9, 0.98, 1, 0.98, 0.9, 0.68, 0.36), bluntness=6,
        twist=0.1, central_area=0.25, punctate=True,
    ),
    "needle": Form(
        "Synthetica acicularis",
        "Synthetic. Needle-shaped, with parallel striae, a clear band at the centre and no raphe.",
        length_um=50, width_um=4, striae_per_10um=14,
        taper=(0.4, 0.6, 0.83, 0.97, 1, 0.97, 0.83, 0.6, 0.4), bluntness=10, central_area=1.2, raphe=False,
    ),
    "capitate": Form(
        "Synthetica capitata",
        "Synthetic. Parallel sides that narrow to a neck and a rounded head at each pole.",
        length_um=30, width_um=7.5, striae_per_10um=16,
        taper=(0.8, 0.6, 0.36, 0.72, 0.97, 1, 1, 1, 1, 1, 0.97, 0.72, 0.36, 0.6, 0.8), bluntness=9,
        fan=0.25, central_area=0.9,
    ),
    "oval": Form(
        "Synthetica ovalis",
        "Synthetic. Broadly elliptical, with curved rows of pores.",
        length_um=22, width_um=13.5, striae_per_10um=15, fan=0.15, central_area=0.15, punctate=True,
    ),
    "round": Form(
        "Synthetica rotunda",
        "Synthetic. A disc with radial striae round a dotted centre.",
        length_um=17, width_um=17, striae_per_10um=9, raphe=False, centric=True,
    ),
}  # fmt: skip


@dataclass(frozen=True)
class Valve:
    """One valve to draw. Sizes left out are the form's own, the width in proportion to the length.

    `length_um` runs from pole to pole. `centre` is (x, y) in pixels, by default the picture's middle.
    `angle_deg` turns the long axis from x towards y, so 90 is upright.
    """

    form: str = "naviculoid"
    length_um: float | None = None
    width_um: float | None = None
    striae_per_10um: float | None = None
    centre: tuple[float, float] | None = None
    angle_deg: float = 90.0

    @property
    def size_um(self) -> tuple[float, float]:
        """Length and width as drawn."""
        form = FORMS[self.form]
        length = self.length_um or form.length_um
        return length, self.width_um or form.width_um * length / form.length_um


@dataclass(frozen=True)
class Drawing:
    """A grey picture, with each valve's true outline in the order given."""

    pixels: Pixels
    outlines: list[Outline]
    valves: list[Valve]
    um_per_px: float


def draw(
    valves: Sequence[Valve], um_per_px: float = 0.1, size: tuple[int, int] | None = None, seed: int = 0
) -> Drawing:
    """Draw valves as a light micrograph of `size` (width, height), by default just large enough for them.

    The seed sets the lighting, between bright field and DIC, and the noise. It never moves an outline.
    """
    rng = np.random.default_rng(seed)
    turned = [_outline_um(valve) @ _rotation(valve).T / um_per_px for valve in valves]
    width, height = size or _size_around(valves, turned, margin=(_HALO_REACH_UM + 1) / um_per_px)
    centres = [np.array(valve.centre or ((width - 1) / 2, (height - 1) / 2)) for valve in valves]

    layers = np.zeros((height, width, 2), np.float32)
    for valve, centre in zip(valves, centres, strict=True):
        layers += _placed(valve, centre, um_per_px, (width, height), rng)
    pixels = _photograph(layers[..., 0], layers[..., 1], um_per_px, rng)
    outlines = [outline + centre for outline, centre in zip(turned, centres, strict=True)]
    return Drawing(pixels, outlines, list(valves), um_per_px)


def draw_specimen(form: str, seed: int = 0, um_per_px: float = 0.1, angle_deg: float = 90.0) -> Drawing:
    """One valve of a form, its size and stria count varied by the seed as in a population."""
    typical = FORMS[form]
    length, width, striae = np.random.default_rng([seed, list(FORMS).index(form)]).uniform(-1, 1, 3).tolist()
    length_um = typical.length_um * (1 + 0.15 * length)
    width_um = length_um if typical.centric else typical.width_um * (1 + 0.06 * length + 0.04 * width)
    valve = Valve(form, length_um, width_um, typical.striae_per_10um * (1 + 0.06 * striae), None, angle_deg)
    return draw([valve], um_per_px, seed=seed)


def draw_field(forms: Sequence[str], seed: int = 0, um_per_px: float = 0.1) -> Drawing:
    """A capture with one valve of each listed form at any angle, none touching; the first is most central."""
    rng = np.random.default_rng(seed)
    cell = (max(FORMS[form].length_um for form in forms) + 4 * _HALO_REACH_UM) / um_per_px
    columns = int(np.ceil(np.sqrt(len(forms)))) | 1  # Odd, so that one cell is the middle one.
    rows = -(-len(forms) // columns)
    size = np.array([columns, rows]) * cell
    cells = (np.indices((columns, rows)).reshape(2, -1).T + 0.5) * cell
    cells = cells[np.argsort(np.hypot(*(cells - size / 2).T).round(3), kind="stable")]
    valves = [
        Valve(form, centre=(x, y), angle_deg=rng.uniform(0, 360))
        for form, (x, y) in zip(forms, cells.tolist(), strict=False)
    ]
    return draw(valves, um_per_px, (int(size[0]), int(size[1])), seed)


def _size_around(valves: Sequence[Valve], turned: Sequence[Outline], margin: float) -> tuple[int, int]:
    needs = [
        outline.max(axis=0) + valve.centre + margin
        if valve.centre
        else 2 * (abs(outline).max(axis=0) + margin)
        for valve, outline in zip(valves, turned, strict=True)
    ]
    width, height = np.ceil(np.max(needs, axis=0))
    return int(width), int(height)


def _rotation(valve: Valve) -> Floats:
    return rotation(np.radians(valve.angle_deg))


def _midline(valve: Valve, x: Floats) -> tuple[Floats, Floats]:
    """The midline's sideways offset and its slope, at x µm from the centre."""
    form, (length, _) = FORMS[valve.form], valve.size_um
    u = np.clip(2 * x / length, -1, 1)
    return length * (form.arch * (u**2 - 0.5) + form.twist * u**3), 4 * form.arch * u + 6 * form.twist * u**2


def _half_width(valve: Valve, x: Floats) -> Floats:
    form, (length, width) = FORMS[valve.form], valve.size_um
    steps = np.linspace(-1, 1, 401)
    taper = np.interp(steps, np.linspace(-1, 1, len(form.taper)), form.taper)
    taper = cv2.GaussianBlur(taper[None], (0, 0), 140 / len(form.taper), borderType=cv2.BORDER_REPLICATE)[0]

    def relative(u: Floats) -> Floats:
        return np.asarray(np.interp(u, steps, taper) * np.sqrt(np.maximum(1 - abs(u) ** form.bluntness, 0)))

    return np.asarray(width / 2 * relative(2 * x / length) / relative(steps).max())


def _outline_um(valve: Valve) -> Outline:
    x = -valve.size_um[0] / 2 * np.cos(np.linspace(0, np.pi, _POINTS_PER_SIDE + 1))
    middle, slope = _midline(valve, x)
    reach = _half_width(valve, x) * np.hypot(1, slope)
    return np.concatenate([np.c_[x, middle - reach][:-1], np.c_[x, middle + reach][:0:-1]])


def _placed(
    valve: Valve, centre: Floats, um_per_px: float, size: tuple[int, int], rng: np.random.Generator
) -> Floats:
    """The valve's layers, drawn finely along its own axis, blurred by the optics and moved into place."""
    step = um_per_px / _SUPERSAMPLING
    reach = abs(_outline_um(valve)).max(axis=0) + _HALO_REACH_UM + 2 * um_per_px
    x, y = (np.arange(-half, half, step) for half in reach)
    layers = _layers(valve, x[None, :], y[:, None], step, rng).astype(np.float32)
    blurred = cv2.GaussianBlur(layers, (0, 0), max(_BLUR_UM, 0.5 * um_per_px) / step)
    turn = _rotation(valve)
    return np.asarray(
        cv2.warpAffine(blurred, np.c_[turn / _SUPERSAMPLING, centre - turn @ reach / um_per_px], size),
        np.float32,
    )


def _layers(valve: Valve, x: Floats, y: Floats, step: float, rng: np.random.Generator) -> Floats:
    """Brightness change and silica thickness, as two channels."""
    middle, slope = _midline(valve, x)
    across = (y - middle) / np.hypot(1, slope)
    inside = (abs(across) < _half_width(valve, x)).astype(np.uint8)
    inward, outward = (
        cv2.distanceTransform(side, cv2.DIST_L2, cv2.DIST_MASK_PRECISE) for side in (inside, 1 - inside)
    )
    depth = np.where(inside, inward - 0.5, 0.5 - outward) * step

    if FORMS[valve.form].centric:
        pores = _centric_pores(valve, x, y, rng)
    else:
        along = np.cumsum(np.hypot(1, slope)) * step
        pores = _pennate_pores(valve, along - along.mean() + across * slope, across)
    pores = pores * _rise(depth - 0.3, 0.1)
    margin, halo, rim = _bump(depth - 0.17, 0.15), _bump(depth + 0.3, 0.28), _bump(depth - 0.55, 0.16)
    brightness = 0.2 * inside + 0.15 * halo + 0.1 * rim - 0.72 * margin - 0.58 * pores
    return np.dstack([brightness, _rise(depth - 0.15, 0.2) - 0.45 * pores])


def _pennate_pores(valve: Valve, along: Floats, across: Floats) -> Floats:
    form, (length, width) = FORMS[valve.form], valve.size_um
    fanned = along - form.fan * abs(across) * np.tanh(along / (0.08 * length))
    striae = _stripes(fanned * (valve.striae_per_10um or form.striae_per_10um) / 10)
    if form.punctate:
        striae = striae * (0.55 + 0.45 * _stripes(abs(across) / 0.55))
    axial_area = _rise(abs(across) - (0.5 if form.raphe else 0.2), 0.08)
    central_area = _rise(
        np.hypot(along / (0.045 * length), across / (form.central_area * width / 2)) - 1, 0.1
    )
    slit = _bump(across, 0.08) * _rise(abs(along) - 0.7, 0.1) * _rise(0.46 * length - abs(along), 0.2)
    slit_ends = _bump(np.hypot(abs(along) - 0.75, across), 0.15)
    return np.asarray(
        striae * axial_area * central_area + form.raphe * np.maximum(1.2 * slit, 1.4 * slit_ends)
    )


def _centric_pores(valve: Valve, x: Floats, y: Floats, rng: np.random.Generator) -> Floats:
    """Radial striae, counted along the margin, round a centre with scattered pores."""
    diameter, radius = valve.size_um[0], np.hypot(x, y)
    count = round(np.pi * diameter * (valve.striae_per_10um or FORMS[valve.form].striae_per_10um) / 10)
    pores = _stripes(count * np.arctan2(y, x) / (2 * np.pi)) * _rise(radius - 0.28 * diameter, 0.15)
    for index in range(24):  # A sunflower spiral spreads them evenly.
        spot = 0.24 * diameter * np.sqrt((index + 0.5) / 24) * np.exp(1j * (2.4 * index + rng.normal(0, 0.1)))
        pores += _bump(x - spot.real, 0.2) * _bump(y - spot.imag, 0.2)
    return pores


def _photograph(brightness: Floats, thickness: Floats, um_per_px: float, rng: np.random.Generator) -> Pixels:
    height, width = brightness.shape
    shear = rng.uniform(0, 2 * np.pi)
    slope_y, slope_x = np.gradient(thickness, um_per_px)
    relief = rng.uniform(0.04, 0.2) * (np.cos(shear) * slope_x + np.sin(shear) * slope_y)
    lamp = cv2.resize(rng.normal(1, 0.015, (3, 3)), (width, height), interpolation=cv2.INTER_CUBIC)
    grain = cv2.GaussianBlur(rng.standard_normal((height, width), np.float32), (0, 0), 0.6)
    grey = rng.uniform(140, 185) * lamp * (1 + rng.uniform(0.75, 1) * brightness + relief) + 4 * grain
    return np.asarray(np.clip(np.rint(grey), 0, 255), np.uint8)


def _bump(distance: Floats, spread: float) -> Floats:
    return np.asarray(np.exp(-0.5 * (distance / spread) ** 2))


def _rise(distance: Floats, spread: float) -> Floats:
    return np.asarray(0.5 + 0.5 * np.tanh(distance / spread))


def _stripes(cycles: Floats) -> Floats:
    return np.asarray(0.5 + 0.5 * np.cos(2 * np.pi * cycles))
