"""The example page of an export. It tracks and draws with the studio's own scripts."""

from pathlib import Path

from kinelex.camera import SCRIPTS
from kinelex.camera.tracker_files import CDN, PACKAGES, release_of

_PAGE = Path(__file__).with_name("page")
_DRAWING = Path(__file__).parents[1] / "plot" / "draw.js"


def example_files() -> dict[str, bytes]:
    """Their contents, by their paths in the export's folder."""
    paths = {"index.html": _PAGE / "index.html", "example/draw.js": _DRAWING}
    paths |= {f"example/{path.name}": path for path in sorted(_PAGE.glob("*.js"))}
    paths |= {f"example/camera/{path.name}": path for path in sorted(SCRIPTS.glob("*.js"))}
    return {name: path.read_bytes() for name, path in paths.items()} | {"example/mediapipe.js": _addresses().encode()}


def _addresses() -> str:
    releases = " ".join(f"@mediapipe/{release_of(package)}" for package in PACKAGES)
    lines = [
        "// Where the page gets MediaPipe. To serve it yourself, run this beside index.html:",
        f"//   npm install --prefix . --no-save {releases}",
        '// and change each address to one like "node_modules/@mediapipe/pose".',
        "export const MEDIAPIPE = {",
        *(f'  {package}: "{CDN}/{release_of(package)}",' for package in PACKAGES),
        "};",
    ]
    return "\n".join(lines) + "\n"
