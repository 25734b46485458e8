import subprocess
import sys


def fuzz(root, *arguments):
    command = [sys.executable, "-m", "tests.formats.fuzz", *arguments]
    run = subprocess.run(command, cwd=root, capture_output=True, text=True, errors="replace", timeout=300)
    assert run.returncode == 0, run.stderr[-3000:]
    assert "DamagedImage" in run.stdout


def test_damaged_files_raise_only_our_errors(pytestconfig):
    fuzz(pytestconfig.rootpath, "25")


def test_damaged_instrument_files_raise_only_our_errors(pytestconfig, shared_data):
    fuzz(pytestconfig.rootpath, "6", "1", str(shared_data / "formats"))
