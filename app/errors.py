"""Every error that Frustule raises on purpose. The message names the cause and is shown to the user.

FrustuleError
├── InvalidInput         422
│   ├── InvalidOutline
│   ├── DamagedImage
│   ├── Crashed
│   └── InvalidSheet
├── NotAnImage           415
├── TooLarge             413
├── Unauthenticated      401
├── Forbidden            403
├── NotFound             404
├── Conflict             409
│   └── Superseded
├── Unavailable          503
│   ├── Busy
│   └── StoreUnavailable
└── StartupError
"""


class FrustuleError(Exception):
    """The root. `status` is the HTTP status that the API answers with."""

    status = 500


class InvalidInput(FrustuleError):
    """A value, field or file that cannot be used as given."""

    status = 422


class InvalidOutline(InvalidInput):
    """Points or a chain code that do not make one closed, simple outline."""


class DamagedImage(InvalidInput):
    """A file of a known image format that cannot be decoded."""


class Crashed(InvalidInput):
    """A file that ends the process that analyses it."""


class InvalidSheet(InvalidInput):
    """A CSV, TSV or xlsx sheet that cannot be read without guessing."""


class NotAnImage(FrustuleError):
    """A file whose content is of no known image format."""

    status = 415


class TooLarge(FrustuleError):
    """Input past a stated limit."""

    status = 413


class Unauthenticated(FrustuleError):
    """No key, or one that the store does not know."""

    status = 401


class Forbidden(FrustuleError):
    """A known key whose role does not allow the request."""

    status = 403


class NotFound(FrustuleError):
    """An id or name that the store does not hold."""

    status = 404


class Conflict(FrustuleError):
    """A request that contradicts what the store holds."""

    status = 409


class Superseded(Conflict):
    """Stops a run of a job that was cancelled, or that another server has taken over."""


class Unavailable(FrustuleError):
    """Nothing is wrong with the request; it can be sent again later."""

    status = 503


class Busy(Unavailable):
    """More work has arrived than may wait."""


class StoreUnavailable(Unavailable):
    """The database cannot be reached or written just now."""


class StartupError(FrustuleError):
    """A setting or store that stops a command from starting. The message suggests the fix."""
