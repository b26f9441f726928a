"""One Chromium for all tests. AFAR_BUILD names the build folder."""

import shutil

import pytest
from harness import Afar
from report_page import Page
from selenium import webdriver
from selenium.webdriver.chrome.service import Service


@pytest.fixture(scope="session")
def browser():
    options = webdriver.ChromeOptions()
    # Chromium's sandbox does not start as root. No host name resolves, so nothing leaves the machine.
    for argument in (
        "--headless=new",
        "--no-sandbox",
        "--window-size=1300,900",
        "--host-resolver-rules=MAP * ~NOTFOUND",
    ):
        options.add_argument(argument)
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    with webdriver.Chrome(service=Service(shutil.which("chromedriver")), options=options) as driver:
        yield driver


@pytest.fixture
def page(browser, tmp_path):
    page = Page(browser, Afar(tmp_path))
    yield page
    page.resize(None)
    # A request that the page's policy blocks is logged too.
    assert [entry["message"][-300:] for entry in browser.get_log("browser") if entry["level"] == "SEVERE"] == []
    assert browser.execute_script("return performance.getEntriesByType('resource').length") == 0
