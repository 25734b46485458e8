"""What every use case works on: the database, its mirror in memory, and what analyses images."""

from app.errors import StartupError, StoreUnavailable
from app.services.analysts import Analysts
from app.services.drawn import RecentPictures
from app.settings import Settings
from app.storage.database import Database
from app.storage.migrate import migrate
from app.storage.mirror import Mirror
from app.vision.networks import Networks
from app.vision.specimens import PIPELINE_VERSION


class Store:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.database = Database(settings)
        self.mirror = Mirror(self.database, PIPELINE_VERSION)
        self.pictures = RecentPictures()
        self.networks = Networks()
        self.analysts = Analysts(self.networks)

    @classmethod
    def open(cls, settings: Settings) -> "Store":
        """The store, made or migrated if need be."""
        store = cls(settings)
        try:
            migrate(store.database)
        except StoreUnavailable as error:
            store.close()
            raise StartupError(f"{error} (the store is {store.database.location})") from error
        except StartupError:
            store.close()
            raise
        return store

    def close(self) -> None:
        self.analysts.close()
        self.database.close()
