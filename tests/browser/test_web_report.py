"""The web report in Chromium, as a reader uses it. AFAR_BUILD names the build folder."""

import shutil

import pytest
from exporting import AWKWARD_NAMES, Story, awkward_story, story
from harness import ROOT, Afar
from perfdata import Event
from selenium import webdriver
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.support.wait import WebDriverWait
from test_example import INPUT as EXAMPLE_INPUT
from test_off_cpu import story as off_cpu_story

ROW_HEIGHT = 21


@pytest.fixture(scope="module")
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


class Page:
    def __init__(self, browser, afar):
        self.browser = browser
        self.afar = afar
        self.path = afar.folder / "report.html"

    def open(self, data, *arguments):
        """Without `data`, of the example."""
        source = ["-i", data.write(self.afar.folder / "perf.data")] if data else EXAMPLE_INPUT
        self.afar("export", *source, "-o", self.path, *arguments)
        self.load()

    def load(self):
        self.browser.get(self.path.as_uri())
        self.wait_until("!document.getElementById('loading')?.textContent.startsWith('Opening')")

    def wait_until(self, condition):
        WebDriverWait(self.browser, 60, poll_frequency=0.02).until(lambda _: self.value(condition))

    def value(self, expression):
        return self.browser.execute_script(f"return {expression}")

    def find(self, selector):
        return self.browser.find_element("css selector", selector)

    def text(self, selector):
        return self.find(selector).get_attribute("textContent")

    def rows(self, selector):
        """The texts of the children of each match."""
        return self.value(
            f"[...document.querySelectorAll({selector!r})].map(e => [...e.children].map(c => c.textContent))"
        )

    def press(self, *keys):
        ActionChains(self.browser).send_keys(*keys).perform()

    def point_at(self, selector, share, y, actions=None):
        """`share` is of the element's width, and `y` is in pixels from its top."""
        element = self.find(selector)
        across, down = (share - 0.5) * element.size["width"], y - element.size["height"] / 2
        return (actions or ActionChains(self.browser, duration=0)).move_to_element_with_offset(element, across, down)

    def box(self, share, depth):
        return self.point_at("#flame-canvas", share, (depth + 0.5) * ROW_HEIGHT)

    def hover(self, share, depth):
        self.box(share, depth).perform()
        name, _, figures = self.rows("#tooltip")[0]
        return f"{name} {figures}"

    def colour(self, share, depth):
        """The red, green and blue near the top of a box, above its label."""
        place = f"canvas.width * {share}, {depth * ROW_HEIGHT + 2}, 1, 1"
        return self.value(
            f"(canvas => [...canvas.getContext('2d').getImageData({place}).data])(window['flame-canvas'])"
        )[:3]

    def functions(self):
        self.find("#tab-functions").click()
        return [(name, own, total) for own, total, _, name, _ in self.rows("#functions tbody tr")]


@pytest.fixture
def page(browser, tmp_path):
    yield Page(browser, Afar(tmp_path))
    # A request that the page's policy blocks is logged too.
    assert [entry["message"][-300:] for entry in browser.get_log("browser") if entry["level"] == "SEVERE"] == []
    assert browser.execute_script("return performance.getEntriesByType('resource').length") == 0


def test_the_flame_graph_zooms_and_inverts(page):
    page.open(story())
    assert page.hover(0.5, 2) == "parse 35.00%, 3 samples, 350 µs"
    page.box(0.5, 2).click().perform()
    assert page.hover(0.1, 3) == "copy 25.00%, 2 samples, 250 µs"
    page.find("#unzoom").click()
    assert page.hover(0.1, 3) == "walk 40.00%, 1 sample, 400 µs"
    page.find("#inverted").click()
    assert [page.hover(0.1, 1), page.hover(0.4, 2)] == [
        "copy 50.00%, 3 samples, 500 µs",
        "render 25.00%, 1 sample, 250 µs",
    ]


def test_search_marks_boxes_counts_a_stack_once_and_filters_the_table(page):
    page.open(story())
    plain = page.colour(0.1, 2)
    page.press("/", "WALK")
    assert page.text("#matches").startswith("40.00%")
    assert page.colour(0.1, 2) != plain
    page.press(Keys.BACKSPACE * 4, "/^(copy|parse)$/")
    assert page.text("#matches").startswith("60.00%")
    assert [name for name, *_ in page.functions()] == ["copykernel", "parsekernel"]


def test_the_table_sorts_and_shows_callers_and_callees(page):
    page.open(story())
    assert page.functions() == [
        ("copykernel", "50.00%", "50.00%"),
        ("walkkernel", "40.00%", "40.00%"),
        ("parsekernel", "10.00%", "35.00%"),
        ("mainkernel", "0.00%", "100.00%"),
        ("renderkernel", "0.00%", "25.00%"),
    ]
    page.find("#functions tbody tr").click()
    assert page.rows("[aria-label=Callers] button") == [["parse", "25.00%"], ["render", "25.00%"]]
    page.find("#functions th:nth-child(2) button").click()
    page.find("#functions tbody tr").click()
    assert page.rows("[aria-label=Callees] button") == [["walk", "40.00%"], ["parse", "35.00%"], ["render", "25.00%"]]
    page.find("#weighting").send_keys("Samples")
    assert page.functions()[1] == ("copykernel", "60.00%", "60.00%")


def test_the_timeline_selects_times_and_threads(page):
    page.open(story())
    track = ".track:not(.axis) canvas"
    page.point_at(track, 0.5, 10, page.point_at(track, 0.05, 10).click_and_hold()).release().perform()
    assert page.text("#selection").startswith("3 samples, 500 µs")
    assert page.functions()[0] == ("copykernel", "100.00%", "100.00%")
    page.find(".track button[title^=pool]").click()
    assert page.text("#selection").startswith("1 sample, 250 µs · 1 thread")
    page.find("#clear").click()
    assert page.text("#selection") == "5 samples, 1 ms"


def test_the_keyboard_alone_will_do(page):
    page.open(story())
    page.press(Keys.TAB * 5, Keys.RIGHT)
    assert page.text("#selection").startswith("1 sample, 100 µs")
    page.press(Keys.ESCAPE)
    page.find("#inverted").send_keys(Keys.TAB)
    page.press(Keys.DOWN, Keys.DOWN, Keys.RIGHT, Keys.ENTER)
    assert page.text("#flame-status") == "parse: 35.00%, 3 samples, 350 µs"
    assert page.find("#unzoom").is_enabled()
    page.press(Keys.ESCAPE)
    assert not page.find("#unzoom").is_enabled()
    page.find("#tab-flame").send_keys(Keys.RIGHT)
    page.press(Keys.TAB * 7, Keys.DOWN)
    assert page.text("#details .full-name") == "walk"


def test_awkward_names_stay_text(page):
    page.open(awkward_story(), "--title", "</title><i>{{data}}")
    assert page.browser.title == "</title><i>{{data}} · afar"
    assert {name for name, *_ in page.functions()} == {f"{name}kernel" for name in ["main", *AWKWARD_NAMES]}
    assert page.text(".track .clipped") == '</script>; "\n'
    assert page.value("document.querySelectorAll('b, h1 i').length") == 0


def test_the_example_has_colours_code_and_its_machine(page):
    page.open(None, "--source-dir", ROOT)
    (red, _, blue), inlined, kernel = page.colour(0.5, 4), page.colour(0.5, 5), page.colour(0.93, 6)
    assert (red > blue, sum(inlined) > sum(page.colour(0.5, 4)), kernel[2] > kernel[0]) == (True, True, True)
    assert page.functions()[:2] == [
        ("escape_time", "91.43%", "91.81%"),
        ("square_and_addinlined", "(61.14%)", "61.52%"),
    ]
    page.find("#functions tbody tr").click()
    page.find("#details .tools :last-child").click()
    page.find("[aria-label=Instructions] [tabindex='0']").click()
    linked = page.rows(".linked")
    assert ["66.88%", "12", "vsub.f64 d6, d6, d4"] in linked
    assert linked[0][:2] == ["66.88%", "19"]
    assert "return (struct point)" in linked[0][2]
    page.find("#tab-recording").click()
    assert "Hostarmhf-board" in page.text("#recording dl")
    assert page.rows("#recording .tile")[0] == ["Samples with a name", "100.00%", "525 of 525"]


def test_time_off_the_cpu_is_an_event(page):
    page.open(off_cpu_story())
    page.find("#event").send_keys("offcpu-time")
    page.find(".track button[title^=prog]").click()
    assert page.text("#selection").startswith("2 samples, 120 ms")
    assert page.hover(0.1, 2) == "nap 83.33%, 1 sample, 100 ms"


def test_dark_follows_the_system_and_the_button(page):
    def background():
        return page.value("getComputedStyle(document.body).backgroundColor")

    scheme = {"features": [{"name": "prefers-color-scheme", "value": "dark"}]}
    page.browser.execute_cdp_cmd("Emulation.setEmulatedMedia", scheme)
    page.open(story())
    dark = background()
    page.find("#theme").click()
    assert (dark, background()) == ("rgb(18, 19, 22)", "rgb(244, 243, 240)")
    page.browser.execute_cdp_cmd("Emulation.setEmulatedMedia", {"features": []})


def test_a_damaged_page_says_so(page):
    page.open(story())
    page.path.write_text(page.path.read_text().replace(">H4sI", ">AAAA"))
    page.load()
    assert "The file may be damaged" in page.text("#loading")


def test_a_difference_is_red_where_it_grew_and_blue_where_it_shrank(page):
    for name, parsing in [("old.data", 50), ("new.data", 80)]:
        data = Story(Event())
        for number in range(100):
            data.stack(["main", "parse" if number < parsing else "render"], 1000)
        data.write(page.afar.folder / name)
    page.afar("diff", "old.data", "new.data", "-o", page.path)
    page.load()
    assert page.hover(0.4, 2) == "parse 80.00%, 80 samples, 80 µs; change +30.00%"
    grown, shrunk = page.colour(0.4, 2), page.colour(0.9, 2)
    assert (max(grown), max(shrunk)) == (grown[0], shrunk[2])
    assert not page.find("#timeline").is_displayed()
    page.find("#tab-functions").click()
    assert [row[0] for row in page.rows("#functions tbody tr")] == ["+30.00%", "−30.00%", "0.00%"]
