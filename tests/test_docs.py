"""The manual names all that it should, and nothing that is not there. `test_examples` runs its examples."""

import re
from importlib.util import find_spec

import pytest
from typer.main import get_command

from app.api.application import create_app
from app.cli import cli
from app.settings import Settings
from app.storage.tables import metadata
from tests.manual import FENCED, MANUAL, PAGES, ROOT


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
    named = set(re.findall(r"`(GET|POST|PUT|PATCH|DELETE) (/[^`?]+)", MANUAL))
    assert named
    assert named <= routes


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_a_file_and_a_heading_in_it(page):
    for name, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", PAGES[page]):
        target = (page.parent / name).resolve() if name else page
        assert target.exists(), name
        if anchor:
            headings = re.findall(r"^#+ (.*)", FENCED.sub("", PAGES[target]), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", text).lower().replace(" ", "-") for text in headings], (
                name
            )


def test_the_readme_lists_every_page():
    assert [page.name for page in PAGES if f"(docs/{page.name})" not in PAGES[ROOT / "README.md"]] == [
        "README.md"
    ]


def test_every_file_module_and_target_that_the_manual_names_exists():
    files = re.findall(r"`((?:app|tests|docs|benchmarks|training|deploy|\.ci)/[\w./-]*)`", MANUAL)
    modules = re.findall(r"python -m ([\w.]*\w)\s", MANUAL)
    targets = re.findall(r"(?:^|`)make (\w+)", "\n".join(re.findall(r"`[^`]+`", MANUAL)), re.MULTILINE)
    assert all([files, modules, targets])
    assert [name for name in files if not (ROOT / name).exists()] == []
    assert [name for name in modules if not find_spec(name)] == []
    assert [name for name in targets if f"\n{name}:" not in (ROOT / "Makefile").read_text()] == []


def test_the_architecture_names_every_table_and_only_real_services():
    page = PAGES[ROOT / "docs" / "architecture.md"]
    assert [name for name in metadata.tables if f"`{name}`" not in page] == []
    listed = re.findall(r"`(\w+)`", page.partition("### The services")[2].partition("\n## ")[0])
    assert set(listed) - {path.stem for path in (ROOT / "app" / "services").iterdir()} == set()
    assert listed
