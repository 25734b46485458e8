import re
from pathlib import Path

from typer.main import get_command

from app.api.application import create_app
from app.cli import cli
from app.settings import Settings

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
MANUAL = "\n".join(page.read_text(encoding="utf-8") for page in PAGES)


def commands(command, words):
    if not hasattr(command, "commands"):
        yield words, command
    for name, inner in getattr(command, "commands", {}).items():
        yield from commands(inner, f"{words} {name}")


def test_every_setting_is_documented():
    assert [name for name in Settings().as_environment() if f"`{name}`" not in MANUAL] == []


def test_every_command_and_option_is_documented():
    for words, command in commands(get_command(cli), "frustule"):
        options = [name for parameter in command.params for name in parameter.opts if name.startswith("--")]
        assert [text for text in (words, *options) if f"`{text}" not in MANUAL] == []


def test_every_route_that_the_manual_names_exists():
    paths = create_app(Settings()).openapi()["paths"]
    routes = {
        (method.upper(), re.sub(r"\{\w+_id\}", "{id}", path)) for path in paths for method in paths[path]
    }
    named = set(re.findall(r"`(GET|POST|PUT|PATCH|DELETE) (/v1/[^`?]+)", MANUAL))
    assert named
    assert named <= routes


def test_links_between_pages_lead_somewhere():
    for page in PAGES:
        for target in re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text(encoding="utf-8")):
            assert (page.parent / target).exists(), (page.name, target)
