"""A small library of synthetic valves, kept in a store of its own."""

from pathlib import Path
from typing import get_args

from pydantic import SecretStr

from app.formats.images import encode_png
from app.services.keys import new_secret
from app.services.predictions import predict_image
from app.services.samples import NewSample, SampleFilter, create_sample, list_samples
from app.services.scale import Scale
from app.services.store import Store
from app.services.taxa import Measure, TaxonEdit, apply_edit, find_or_add_taxon, find_taxon
from app.services.uploads import Upload, add_image
from app.settings import Settings
from app.vision.synthetic import FORMS, Form, draw_field, draw_specimen

VALVES_PER_FORM = 5
UM_PER_PX = 0.1
SAMPLE_FIELDS = (
    ("club", "naviculoid", "oval"),
    ("crescent", "club", "round"),
    ("naviculoid", "capitate", "club"),
    ("capitate", "naviculoid", "crescent"),
)


def demo_settings(settings: Settings) -> tuple[Settings, str]:
    """Settings that cannot reach the user's own store, and a key that lasts for this run."""
    key = new_secret()
    own = {"data": settings.data / "demo", "database_url": None, "admin_key": SecretStr(key)}
    return settings.model_copy(update=own), key


def fill_demo(store: Store) -> Path:
    """Add the forms that are missing and a sample to review, and write a new valve to search with."""
    for number, (name, form) in enumerate(FORMS.items()):
        with store.database.connect() as connection:
            if find_taxon(connection, _code(form)):  # given last, so a start that was stopped is made good
                continue
        for valve in range(1, VALVES_PER_FORM + 1):
            drawing = draw_specimen(name, seed=100 * number + valve, um_per_px=UM_PER_PX)
            upload = Upload(
                data=encode_png(drawing.pixels),
                by="demo",
                filename=f"synthetic-{name}-{valve}.png",
                taxon=form.taxon,
                scale=Scale(UM_PER_PX, "drawn"),
            )
            add_image(store, upload)
        with store.database.write() as write:
            apply_edit(write, find_or_add_taxon(write, form.taxon), _facts(form))
    if not list_samples(store, SampleFilter(limit=1)).items:
        _add_sample(store)
    query = store.settings.data.expanduser().absolute() / "synthetic-query.png"
    query.write_bytes(encode_png(draw_specimen("club", seed=0, um_per_px=UM_PER_PX, angle_deg=35).pixels))
    return query


def _code(form: Form) -> str:
    return f"S{form.taxon.split()[1][:3].upper()}"


def _facts(form: Form) -> TaxonEdit:
    def around(typical: float) -> tuple[float, float]:
        return round(0.8 * typical, 1), round(1.2 * typical, 1)

    return TaxonEdit(
        code=_code(form),
        description=form.description,
        ranges={measure: around(getattr(form, measure)) for measure in get_args(Measure)},
    )


def _add_sample(store: Store) -> None:
    sample = create_sample(store, NewSample(name="Synthetic slide", notes="Drawn, not photographed."))
    for number, forms in enumerate(SAMPLE_FIELDS, 1):
        upload = Upload(
            data=encode_png(draw_field(forms, seed=number, um_per_px=UM_PER_PX).pixels),
            by="demo",
            filename=f"synthetic-field-{number}.png",
            scale=Scale(UM_PER_PX, "drawn"),
            sample_id=sample.id,
        )
        predict_image(store, add_image(store, upload)[0].id)
