"""Makes the pictures of the report and of a tear sheet from a finished demo: `python docs/screenshots.py rdco-demo`."""

import shutil
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from playwright.sync_api import sync_playwright

from rdco_assets import api

IMAGES = Path(__file__).parent / "images"

if __name__ == "__main__":
    demo = Path(sys.argv[1])
    closest = api.snapshot(workspace=demo).sql("SELECT trial_id FROM gate_results WHERE surface = 'demo_stocks'")
    with TemporaryDirectory() as folder, sync_playwright() as playwright:
        pages = {
            "report": api.report(Path(folder, "report.html"), workspace=demo),
            "tear-sheet": api.tear_sheet(closest.fetchall()[0][0], workspace=demo).save(Path(folder, "sheet.html")),
        }
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        for name, path in pages.items():
            page = browser.new_page(viewport={"width": 1130, "height": 1075 if name == "tear-sheet" else 860})
            page.goto(path.as_uri())
            page.screenshot(path=IMAGES / f"{name}.png")
