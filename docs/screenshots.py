"""Makes the pictures in docs/images from a finished demo, which it copies: `python docs/screenshots.py rdco-demo`."""

import os
import shutil
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import quote

from playwright.sync_api import Browser, Error, Page, sync_playwright

from rdco_assets import api

IMAGES = Path(__file__).parent / "images"
PORT = 3310
UPSTREAM = 'key:"sweep_results" or key:"trials" or key:"sweep_plan" or key:"strategy_files" or key:"dsr_gate"'
UI = f"http://127.0.0.1:{PORT}"


def report_pictures(browser: Browser, demo: Path) -> None:
    closest = api.snapshot(workspace=demo).sql("SELECT trial_id FROM gate_results WHERE surface = 'demo_stocks'")
    pages = {
        "report": api.report(demo / "report.html", workspace=demo),
        "tear-sheet": api.tear_sheet(closest.fetchall()[0][0], workspace=demo).save(demo / "sheet.html"),
    }
    for name, path in pages.items():
        page = browser.new_page(viewport={"width": 1130, "height": 1075 if name == "tear-sheet" else 860})
        page.goto(path.as_uri())
        page.screenshot(path=IMAGES / f"{name}.png")


def ui_pictures(browser: Browser, demo: Path) -> None:
    """After a strategy's grid has been edited, so that there is something to price and to run."""
    momentum = demo / "strategies" / "momentum.py"
    momentum.write_text(momentum.read_text().replace('"lookback": [', '"lookback": [15, '))
    page = browser.new_page(viewport={"width": 1700, "height": 1000})
    page.set_default_timeout(120_000)
    command = [sys.executable, "-m", "rdco_assets", "ui", "--port", str(PORT)]
    with subprocess.Popen(command, env=os.environ | {"RDCO_WORKSPACE": str(demo)}) as server:
        try:
            shoot(page, "ui-plan", "/assets/sweep_plan", "The next run adds")
            shoot(page, "ui-answer", "/assets/gate_results", "Nothing passed")
            shoot(page, "ui-blocks", "/assets/holdout_blocks", "next reseal")
            shoot(page, "ui-runs", "/runs", "rdco/new_trials")
            page.set_viewport_size({"width": 2300, "height": 1000})
            shoot(page, "lineage", f"/asset-groups~{quote(UPSTREAM)}/", "discovery", keys="Alt+e")
        finally:
            server.terminate()


def shoot(page: Page, name: str, path: str, text: str, keys: str = "Shift") -> None:
    """Once the page has this text, which may take the server's start and a sensor's tick."""
    for _ in range(12):
        with suppress(Error):
            page.goto(UI + path)
            page.get_by_text(text).first.wait_for(timeout=10_000)
            page.wait_for_timeout(2000)
            page.keyboard.press(keys)
            page.wait_for_timeout(4000)
            page.screenshot(path=IMAGES / f"{name}.png")
            return
        page.wait_for_timeout(3000)
    sys.exit(f"{path} never showed {text!r}.")


if __name__ == "__main__":
    with TemporaryDirectory() as folder, sync_playwright() as playwright:
        copy = Path(shutil.copytree(sys.argv[1], Path(folder, "rdco-demo")))
        chromium = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        report_pictures(chromium, copy)
        ui_pictures(chromium, copy)
