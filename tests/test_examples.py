"""The manual's examples, run as they are printed, against one `frustule demo`."""

import json
import os
import re
import shutil
import subprocess
import sys

import pytest

from app.vision.synthetic import draw_field, draw_specimen
from tests.formats.writers import tiff, xlsx
from tests.manual import examples
from tests.support import valve
from tests.web.stage import running_demo

pytestmark = pytest.mark.xdist_group("examples")

REFERENCES = {"Gomphonema acuminatum": "capitate", "Gomphonema parvulum": "oval"}
PLACEHOLDER_DATABASE = "postgresql://user:password@host/name"
# An HTTP error fails the example. What serves for ever, or works for minutes, has its options checked only.
PRELUDE = """
curl() { command curl --silent --show-error --fail-with-body --noproxy '*' "$@"; }
frustule() {
    case $1 in serve | demo | evaluate) set -- "$@" --help ;; esac
    "$PYTHON" -m app "$@"
}
"""

API = next(each.text for each in examples("sh") if each.text.startswith("api()"))
USES = [
    each
    for each in examples("sh")
    if all(re.match(r"(api|curl|frustule|export) |\s|#", line) for line in each.text.splitlines())
]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """The files that the examples speak of."""
    files = {
        "valve.tif": tiff(draw_specimen("naviculoid", seed=1).pixels),
        "ips.xlsx": xlsx([["code", "s", "v"], ["SCLA", 4, 1]]),
    }
    capture = tiff(draw_field(["club"]).pixels)
    files |= dict.fromkeys(["capture.tif", "field-001.tif", "captures/1.tif"], capture)
    labels = [["file", "taxon"]]
    for taxon, form in REFERENCES.items():
        name = f"references/{taxon.replace(' ', '_')}/{form}.png"
        files[name] = valve(form, seed=2)
        labels.append([name, taxon])
    folder = tmp_path_factory.mktemp("examples")
    for name, data in (files | {"labels.xlsx": xlsx(labels)}).items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(data)
    shutil.make_archive(folder / "references", "zip", folder / "references")
    return folder


@pytest.fixture(scope="module")
def demo(folder):
    if not (shutil.which("bash") and shutil.which("curl")):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("needs bash and curl")
    with running_demo(folder) as running:
        for taxon, form in REFERENCES.items():
            running.api.post(
                "/v1/images", files={"file": valve(form)}, data={"taxon": taxon}
            ).raise_for_status()
        yield running


def run(script, demo, folder):
    key = demo.api.headers["Authorization"].removeprefix("Bearer ")
    script = (API + script).replace("http://127.0.0.1:8000", demo.address)
    assert all(address.startswith(demo.address) for address in re.findall(r"https?://\S+", script))
    own = {
        "KEY": key,
        "PYTHON": sys.executable,
        "FRUSTULE_URL": demo.address,
        "FRUSTULE_DATA": folder / "demo",
    }
    result = subprocess.run(
        ["bash", "-euc", PRELUDE + script.replace("fru_…", key).replace("Bearer KEY", "Bearer $KEY")],
        cwd=folder,
        env=os.environ | own,
        capture_output=True,
        text=True,
    )
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def test_the_command_that_the_demo_prints_finds_its_valve(demo, folder):
    printed = re.search(r"curl .*", (folder / "server.log").read_text())[0]
    assert json.loads(run(printed, demo, folder))["specimens"][0]["matches"][0]["taxon"].endswith("clavata")


@pytest.mark.parametrize("example", USES, ids=str)
def test_a_shell_example_succeeds(example, demo, folder, request):
    script = example.text
    if PLACEHOLDER_DATABASE in script:
        script = script.replace(PLACEHOLDER_DATABASE, f"'{request.getfixturevalue('postgres_url')}'")
    run(script, demo, folder)


@pytest.mark.parametrize("example", examples("csv") + examples("json"), ids=str)
def test_a_body_is_accepted_by_the_route_named_above_it(example, demo):
    route = re.findall(r"`POST (/v1/[^`]+)`", example.before)[-1]
    if route.startswith("/v1/trees/{id}"):
        route = route.format(id=demo.post("/v1/trees", activate=False)["id"])
    is_json = example.text.startswith("{")
    body = {"json": json.loads(example.text)} if is_json else {"files": {"file": example.text.encode()}}
    answer = demo.api.post(route, **body)
    assert answer.is_success, answer.text
    assert not answer.json().get("refusals")
