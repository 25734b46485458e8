"""Schemathesis against a service that holds one of everything."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from benchmarks.drills.rig import COLLECTION, Rig, new_picture, require
from benchmarks.service import Service

CHECKS = (
    "not_a_server_error",
    "status_code_conformance",
    "content_type_conformance",
    "response_headers_conformance",
    "response_schema_conformance",
)


def check_schema(rig: Rig, examples: int, phases: str = "examples,coverage,fuzzing") -> dict[str, Any]:
    with rig.serving() as service, tempfile.TemporaryDirectory() as scratch:
        _furnish(service)
        command = [
            *(
                Path(sys.executable).with_name("schemathesis"),
                "run",
                f"{service.client.base_url}/openapi.json",
            ),
            *("--header", f"Authorization: {service.client.headers['authorization']}"),
            *("--checks", ",".join(CHECKS), "--phases", phases, "--max-examples", str(examples)),
            *("--seed", "1", "--suppress-health-check", "all", "--warnings", "off", "--no-shrink"),
            *("--request-timeout", "120", "--no-color"),
        ]
        environment = os.environ | {"NO_PROXY": "127.0.0.1"}
        result = subprocess.run(command, cwd=scratch, env=environment, capture_output=True, text=True)
    require(result.returncode == 0, result.stdout + result.stderr)
    return {
        "summary": [line.strip() for line in result.stdout.rpartition("SUMMARY")[2].splitlines()[1:] if line]
    }


def _furnish(service: Service) -> None:
    """With nothing behind the ids, most routes would only ever answer 404."""
    client, where = service.client, {"collection": COLLECTION}
    for number in range(8):
        fields = where | {"taxon": f"Egg {number % 2}", "um_per_px": 0.1}
        client.post("/v1/images", files={"file": new_picture()}, data=fields).raise_for_status()
    sample = client.post("/v1/samples", json=where | {"name": "Lake"}).raise_for_status().json()
    client.post(
        "/v1/imports", files={"file": new_picture()}, data={"sample_id": sample["id"]}
    ).raise_for_status()
    service.wait()
