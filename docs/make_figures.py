"""Makes the manual's figures from the code on their pages: `python docs/make_figures.py`, or name some pages.

The picture of the dashboard needs Chromium on the PATH.
"""

import subprocess
import sys
import tempfile
from contextlib import chdir
from pathlib import Path
from shutil import which

import snippets
from PIL import Image
from playwright.sync_api import sync_playwright

WIDEST, TALLEST, COLORS = 1000, 640, 96  # so that each file stays small


def photograph(start: object, port: object, announce: object) -> None:
    """Stands in for a page's first `bandit-abm serve`, with the page that this shows after some seconds of play."""
    if Path("page.png").exists():
        return
    command = [sys.executable, "-u", "-m", "bandit_abm", "serve", "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server, sync_playwright() as playwright:
        try:
            address = server.stdout.readline().split()[1]
            tab = playwright.chromium.launch(executable_path=which("chromium")).new_page()
            tab.set_viewport_size({"width": 1366, "height": 860})
            tab.goto(address)
            tab.get_by_role("button", name="Play", exact=True).click()
            tab.wait_for_timeout(15_000)
            tab.screenshot(path="page.png")
        finally:
            server.terminate()


def make(page: Path) -> None:
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        print(page.name, *snippets.run(page, photograph), sep="\n", flush=True)
        for image in snippets.images(page):
            picture = Image.open(next(Path().rglob(image.name))).convert("RGB")
            picture.thumbnail((WIDEST, TALLEST), Image.Resampling.LANCZOS)
            picture.quantize(COLORS, Image.Quantize.FASTOCTREE).save(image, optimize=True)


if __name__ == "__main__":
    pages = [snippets.ROOT / "README.md", *sorted(snippets.ROOT.glob("docs/**/*.md"))]
    for page in [Path(name).resolve() for name in sys.argv[1:]] or pages:
        if snippets.images(page):
            make(page)
