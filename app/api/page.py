"""The page, and signing in to it."""

from fastapi import FastAPI


def add_page(app: FastAPI) -> None:
    pass
