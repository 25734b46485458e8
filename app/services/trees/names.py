"""What a tree's labels stand for: taxon ids, which outlive a renaming, or else the names of genera."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from sqlalchemy import Connection

from app.errors import InvalidInput
from app.services.names import name_key
from app.services.taxa import find_taxon
from app.storage.mirror import Taxa

Level = Literal["species", "genus"]


@dataclass(frozen=True)
class Naming:
    taxa: Taxa
    level: Level

    @cached_property
    def _genera(self) -> dict[str, str]:
        """One spelling of each genus, by its key."""
        return {row.genus_key: row.genus for _, row in sorted(self.taxa.rows.items(), reverse=True)}

    def label_of(self, taxon_id: int) -> str:
        row = self.taxa.rows[taxon_id]
        return self._genera[row.genus_key] if self.level == "genus" else str(row.merged_into_id or row.id)

    def today(self, label: str) -> str:
        """An older tree's label, after any merging of taxa."""
        return (
            self._genera.get(name_key(label), label) if self.level == "genus" else self.label_of(int(label))
        )

    def name(self, label: str) -> str:
        return label if self.level == "genus" else str(self.taxa.rows[int(self.today(label))].name)

    def label_named(self, connection: Connection, name: str) -> str:
        if self.level == "species":
            return str(known_taxon(connection, name))
        if name_key(name) not in self._genera:
            raise InvalidInput(f"This tree names genera, and no taxon has the genus '{name}'.")
        return self._genera[name_key(name)]


def known_taxon(connection: Connection, name: str) -> int:
    if (taxon_id := find_taxon(connection, name)) is None:
        raise InvalidInput(f"There is no taxon named '{name}'. POST /v1/taxa makes one.")
    return taxon_id
