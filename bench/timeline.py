"""The web report's timeline of a million switches: its size, and how fast Chromium draws it."""

from __future__ import annotations

import shutil
import statistics
import subprocess
import time
from pathlib import Path

from recordings import FOLDER, recording
from timing import measure_own, print_heading, print_row

ROWS = {"200 threads that wake each other at random": "handovers", "The same, with stacks": "handovers-stacks"}
IS_DRAWN = "return Boolean(document.getElementById('timeline-range')?.textContent)"
# Zooms from the whole recording to microseconds and back. Reading a pixel waits for the drawing.
ZOOM = """
const done = arguments[0], canvas = document.getElementById("timeline-canvas"), times = [];
const { left, top, width } = canvas.getBoundingClientRect();
(async () => {
  for (let frame = 0; frame < 160; frame++) {
    await new Promise(requestAnimationFrame);
    const start = performance.now(), deltaY = frame < 80 ? -50 : 50;
    canvas.dispatchEvent(new WheelEvent("wheel", { deltaY, ctrlKey: true, clientX: left + width / 2, clientY: top }));
    canvas.getContext("2d").getImageData(0, 0, 1, 1);
    times.push(performance.now() - start);
  }
  done(times);
})();
"""


def count_switches(afar: str, data: str) -> int:
    words = [afar, "script", "-G", "-F", "event", "-i", data]
    with subprocess.Popen(words, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as script:
        return sum(b"sched_switch" in line for line in script.stdout or ())


def in_chromium(page: Path) -> tuple[float, list[float]]:
    """The seconds until the timeline is drawn, and the milliseconds of each frame."""
    # The other tables do without Selenium.
    from selenium import webdriver
    from selenium.webdriver.chrome.service import Service

    options = webdriver.ChromeOptions()
    for argument in ("headless=new", "no-sandbox", "window-size=1300,900", "host-resolver-rules=MAP * ~NOTFOUND"):
        options.add_argument(f"--{argument}")  # type: ignore[no-untyped-call]
    with webdriver.Chrome(service=Service(shutil.which("chromedriver") or "chromedriver"), options=options) as browser:
        start = time.perf_counter()
        browser.get(f"{page.as_uri()}#tab=timeline")
        while not browser.execute_script(IS_DRAWN):
            if time.perf_counter() - start > 60:
                raise SystemExit(f"bench: Chromium does not draw {page}")
            time.sleep(0.02)
        return time.perf_counter() - start, browser.execute_async_script(ZOOM)


def table(afar: str) -> None:
    page = FOLDER / "timeline.html"
    print_heading("Recording", "Switches", "Export", "Page", "Opens in", "Frame: median", "99th percentile")
    for title, name in ROWS.items():
        data = recording(name)
        cost = measure_own([afar, "export", "-i", data, "-o", str(page)])
        seconds, frames = in_chromium(page)
        percentiles = statistics.quantiles(frames, n=100, method="inclusive")
        figures = [f"{page.stat().st_size / 1e6:.1f} MB", f"{seconds:.1f} s"]
        print_row(
            title, f"{count_switches(afar, data):,}", cost, *figures, *(f"{percentiles[i]:.0f} ms" for i in (49, 98))
        )
