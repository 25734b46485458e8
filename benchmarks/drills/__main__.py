"""python -m benchmarks.drills DRILL [--postgresql]. A drill prints its figures, or fails with the cause."""

import argparse
import json
import tempfile
from contextlib import ExitStack
from pathlib import Path

from benchmarks.drills import crashes, limits, outages, replicas, schema, soak
from benchmarks.drills.cluster import scratch_cluster
from benchmarks.drills.rig import Rig


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "drill", choices=["crashes", "restart", "disk", "soak", "replicas", "schema", "limits"]
    )
    parser.add_argument("--postgresql", action="store_true", help="on a cluster that the drill makes")
    parser.add_argument("--kills", type=int, default=50)
    parser.add_argument("--seconds", type=float, default=300, help="of mixed writes and searches")
    parser.add_argument("--examples", type=int, default=30, help="for each route, from Schemathesis")
    parser.add_argument("--disk", type=Path, help="a small, empty file system, which the drill fills")
    parser.add_argument("--log", type=Path, help="keep the service's log here")
    asked = parser.parse_args()
    if asked.drill == "disk" and not asked.disk:
        parser.error("the disk drill needs --disk")

    with ExitStack() as stack:
        elsewhere = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(dir=asked.disk)))
        needs_cluster = asked.postgresql or asked.drill in ("restart", "replicas")
        cluster = stack.enter_context(scratch_cluster(asked.disk)) if needs_cluster else None
        rig = Rig(folder, asked.log or elsewhere / "service.log", cluster.url if cluster else None)
        drills = {
            "crashes": lambda: crashes.kill_repeatedly(rig, asked.kills),
            "restart": lambda: outages.restart_database(rig, cluster, ["fast", "immediate"] * 2),
            "disk": lambda: outages.fill_disk(rig, cluster),
            "soak": lambda: soak.soak(rig, 32, asked.seconds),
            "replicas": lambda: replicas.try_replicas(rig, asked.kills, asked.seconds),
            "limits": lambda: limits.try_limits(rig),
            "schema": lambda: schema.check_schema(rig, asked.examples),
        }
        print(json.dumps(drills[asked.drill](), indent=1, ensure_ascii=False))


if __name__ == "__main__":
    main()
