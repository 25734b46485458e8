"""A small library of synthetic valves, kept in a store of its own."""

from pathlib import Path

from pydantic import SecretStr

from app.formats.images import encode_png
from app.services.calibrations import Scale
from app.services.keys import new_secret
from app.services.store import Store
from app.services.taxa import TaxonEdit, apply_edit, find_or_add_taxon, find_taxon
from app.services.uploads import Upload, add_image
from app.settings import Settings
from app.vision.synthetic import FORMS, draw_specimen

VALVES_PER_FORM = 5
UM_PER_PX = 0.1


def demo_settings(settings: Settings) -> tuple[Settings, str]:
    """Settings that cannot reach the user's own store, and a key that lasts for this run."""
    key = new_secret()
    own = {"data": settings.data / "demo", "database_url": None, "admin_key": SecretStr(key)}
    return settings.model_copy(update=own), key


def fill_demo(store: Store) -> Path:
    """Add the forms that are missing, and write a valve to search with that is not among them."""
    for number, (name, form) in enumerate(FORMS.items()):
        with store.database.connect() as connection:
            if find_taxon(connection, form.taxon):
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
            apply_edit(write, find_or_add_taxon(write, form.taxon), TaxonEdit(description=form.description))
    query = store.settings.data.expanduser().absolute() / "synthetic-query.png"
    query.write_bytes(encode_png(draw_specimen("club", seed=0, um_per_px=UM_PER_PX, angle_deg=35).pixels))
    return query
