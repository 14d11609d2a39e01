"""Opens the report and the exploration notebook in headless Chromium, uses them, and saves screenshots.

    ./run_all.sh && .venv/bin/pip install playwright jupyterlab
    .venv/bin/python scripts/check_in_browser.py FOLDER_FOR_SCREENSHOTS

It takes the `chromium` on PATH, or else the one from `playwright install chromium`.
"""

import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
from pathlib import Path

from playwright.sync_api import Browser, expect, sync_playwright

from culturemeter.core import paths

PATIENCE = 180_000
expect.set_options(timeout=PATIENCE)


def check_report(browser: Browser, shots: Path) -> None:
    for name, width in {"wide": 1400, "narrow": 390}.items():
        page = browser.new_context(viewport={"width": width, "height": 1500}, offline=True).new_page()
        page.goto((paths.KIT / "figures/index.html").as_uri())
        page.evaluate("Promise.all([...document.images].map(one => (one.loading = 'eager', one.decode())))")
        assert page.evaluate("document.documentElement.scrollWidth") <= width, "the page scrolls sideways"
        page.screenshot(path=shots / f"report-{name}.png")
        for anchor in ("the-claims", "western_bias"):
            page.evaluate(f"document.getElementById('{anchor}').scrollIntoView()")
            page.screenshot(path=shots / f"report-{name}-{anchor}.png")


def check_lab(browser: Browser, shots: Path, address: str) -> None:
    page = browser.new_page(viewport={"width": 1500, "height": 3400})
    page.goto(address)
    expect(page.get_by_text("Python (culturemeter) | Idle")).to_be_visible()
    page.get_by_role("menuitem", name="Run", exact=True).click()
    page.get_by_text("Run All Cells", exact=True).click()
    views = page.locator(".culturemeter")
    expect(views).to_have_count(4)
    expect(views.first).to_contain_text("Mexico")
    for control, choice in {
        "Model": "SmolLM2-1.7B-Instruct",
        "Nation": "Japan",
        "Domain": "Monuments",
    }.items():
        page.get_by_label(control, exact=True).first.select_option(label=choice)
    expect(views.first).not_to_contain_text("Mexico")
    expect(page.get_by_label("Entity", exact=True)).not_to_contain_text("war/")
    expect(views.nth(2)).to_contain_text("Hindi")
    page.screenshot(path=shots / "lab.png")
    page.get_by_label("Language", exact=True).last.select_option(label="Japanese")
    expect(views.nth(2)).not_to_contain_text("Hindi")
    expect(views.nth(3)).not_to_contain_text("English")


def main(shots: Path) -> None:
    options = [
        "--no-browser",
        "--ServerApp.ip=127.0.0.1",
        "--LabApp.news_url=None",
        "--ServerApp.allow_root=True",
    ]
    with tempfile.TemporaryDirectory() as settings, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        check_report(browser, shots)
        # Fresh settings, and no autosave, which would put outputs into the notebook.
        saving = Path(settings, "@jupyterlab/docmanager-extension/plugin.jupyterlab-settings")
        saving.parent.mkdir(parents=True)
        saving.write_text('{"autosave": false}')
        own = dict.fromkeys(["JUPYTERLAB_SETTINGS_DIR", "JUPYTERLAB_WORKSPACES_DIR"], settings)
        lab = subprocess.Popen(
            [paths.KIT / "run_all.sh", "lab", *options],
            env=os.environ | own,
            stderr=subprocess.PIPE,
            text=True,
            start_new_session=True,
        )
        try:
            address = next(
                found[0] for line in lab.stderr if (found := re.search(r"http://127\S+token=\w+", line))
            )
            threading.Thread(target=lab.stderr.read, daemon=True).start()
            check_lab(browser, shots, address)
        finally:
            os.killpg(lab.pid, signal.SIGTERM)
    print(f"All is well. The screenshots are in {shots}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
