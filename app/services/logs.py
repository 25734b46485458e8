"""The log: a line an event on standard error, with the request's id and without any secret."""

import logging
import re
from contextvars import ContextVar
from urllib.parse import quote

from app.settings import Settings

LINE = "%(asctime)s %(levelname)s [%(request_id)s] %(message)s"
_OUR_SECRETS = r"(?:fru|link)_[\w-]{20,}"

request_id = ContextVar("request_id", default="-")


class _Formatter(logging.Formatter):
    """Nothing logs a header or a query. This catches a key that was sent where it does not belong."""

    def __init__(self, settings: Settings) -> None:
        super().__init__(LINE, "%Y-%m-%dT%H:%M:%S%z")
        configured = settings.admin_key.get_secret_value().strip() if settings.admin_key else ""
        spellings = {configured, quote(configured)} - {""}
        self._secrets = re.compile("|".join([_OUR_SECRETS, *map(re.escape, spellings)]))

    def format(self, record: logging.LogRecord) -> str:
        record.request_id = request_id.get()
        return self._secrets.sub("[secret]", super().format(record))


def start_logging(settings: Settings) -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(_Formatter(settings))
    logging.basicConfig(handlers=[handler], level=logging.WARNING, force=True)
    logging.getLogger("app").setLevel(settings.log_level.upper())
    for name in ("uvicorn", "uvicorn.access"):
        logging.getLogger(name).handlers.clear()
        logging.getLogger(name).propagate = name == "uvicorn"  # its access lines would show queries
