"""Install Kinelex as a user would, in a fresh environment outside the checkout, and use it there.

python .ci/check_install.py                               from a wheel built from this checkout
python .ci/check_install.py git+file://localhost/FOLDER   from a git address
"""

import re
import subprocess
import sys
import tempfile
import urllib.parse
import urllib.request
import venv
import zipfile
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parents[1]


def main(folder, address=None):
    def run(program, *arguments):
        return subprocess.run([programs / program, *arguments], cwd=folder, check=True, stdout=subprocess.PIPE).stdout

    venv.create(folder / "venv", with_pip=True)
    programs = folder / "venv" / ("Scripts" if sys.platform == "win32" else "bin")
    if address is None:
        run("pip", "wheel", "--quiet", "--no-deps", CHECKOUT)
        wheel = next(folder.glob("*.whl"))
        check_contents(wheel)
        address = wheel.as_uri()
    run("pip", "install", "--quiet", "--no-compile", f"kinelex[live] @ {address}")

    assert b"simulated" in run("kinelex", "demo", "--save", "example")
    run("kinelex", "train", "example/train", "-o", "model.klx")
    assert b'"label": "wave"' in run("kinelex", "predict", "model.klx", "example/new/wave.csv", "--json")
    run("kinelex", "show", "example/session.csv", "-o", "session.html")
    check_studio([programs / "kinelex", "studio", folder / "gestures", "--port", "0", "--no-browser"])
    print(f"Installed from {address}: the demo, training, a replay and the studio work.")


def check_contents(wheel):
    """The pages, and the export's scripts and C, are files that no import would miss."""
    sources = CHECKOUT / "src"
    files = [path for path in (sources / "kinelex").rglob("*.*") if "__pycache__" not in path.parts]
    with zipfile.ZipFile(wheel) as archive:
        lacking = {path.relative_to(sources).as_posix() for path in files} - set(archive.namelist())
    assert not lacking, lacking


def check_studio(command):
    fetch = urllib.request.build_opener(urllib.request.ProxyHandler({})).open
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as studio:
        try:
            address = next(found[0] for line in studio.stderr if (found := re.search(r"http://\S+", line)))
            parts = re.findall(r'(?:src|href)="([^":]+\.(?:js|css))"', fetch(address, timeout=60).read().decode())
            assert parts
            assert all(fetch(urllib.parse.urljoin(address, part), timeout=60).read() for part in parts)
        finally:
            studio.terminate()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch), *sys.argv[1:])
