"""`frustule evaluate`."""


def evaluate() -> None:
    """Run the papers' experiments on a library."""
