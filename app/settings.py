"""Settings, read from FRUSTULE_* environment variables. docs/configuration.md lists them all."""

from pathlib import Path
from typing import Any, Literal

from pydantic import Field, SecretStr, ValidationError
from pydantic_settings import BaseSettings, SettingsConfigDict

from app.errors import StartupError

ENV_PREFIX = "FRUSTULE_"


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix=ENV_PREFIX, env_ignore_empty=True, frozen=True)

    data: Path = Field(default_factory=lambda: Path.home() / ".frustule")
    database_url: SecretStr | None = None
    admin_key: SecretStr | None = None
    max_upload_mb: int = Field(default=900, gt=0, le=950)  # neither database holds a value of a gigabyte
    max_waiting: int = Field(default=64, ge=0)
    log_level: Literal["debug", "info", "warning", "error"] = "info"

    @property
    def max_upload_bytes(self) -> int:
        return self.max_upload_mb * 2**20

    def as_environment(self) -> dict[str, str]:
        """The variables from which another process reads these same settings."""
        plain = {name: v.get_secret_value() if isinstance(v, SecretStr) else v for name, v in self}
        return {ENV_PREFIX + name.upper(): "" if v is None else str(v) for name, v in plain.items()}


def load_settings(**options: Any) -> Settings:
    """The environment's settings, overruled by those command-line options that were given."""
    try:
        return Settings(**{name: value for name, value in options.items() if value is not None})
    except ValidationError as error:
        first = error.errors()[0]
        raise StartupError(f"{ENV_PREFIX}{str(first['loc'][0]).upper()}: {first['msg']}.") from None
