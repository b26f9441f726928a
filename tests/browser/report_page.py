"""Using the web report as a reader does."""

from urllib.parse import parse_qsl

from selenium.webdriver import ActionChains
from selenium.webdriver.support.wait import WebDriverWait
from test_example import INPUT as EXAMPLE_INPUT

ROW_HEIGHT = 21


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

    def load(self, fragment=""):
        if self.path.as_uri() in self.browser.current_url:
            self.browser.get("about:blank")
        self.browser.get(self.path.as_uri() + fragment)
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
        ActionChains(self.browser, duration=0).send_keys(*keys).perform()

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
        self.click("#tab-functions")
        return [(row[-2], *row[:2]) for row in self.rows("#functions tbody tr")]

    def resize(self, width):
        if width:
            size = {"width": width, "height": 800, "deviceScaleFactor": 1, "mobile": width < 600}
            self.browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", size)
        else:
            self.browser.execute_cdp_cmd("Emulation.clearDeviceMetricsOverride", {})

    def click(self, selector):
        self.find(selector).click()

    def choose(self, name):
        """Clicks a function's row in the table."""
        index = [each for each, *_ in self.functions()].index(name)
        self.click(f"#functions tbody tr:nth-child({index + 1})")

    def drag(self, start, end):
        """Over the overview, by shares of its width."""
        pressed = self.point_at("#axis", start, 10).click_and_hold()
        halfway = self.point_at("#axis", (start + end) / 2, 10, pressed)
        self.point_at("#axis", end, 10, halfway).release().perform()

    def address(self):
        return dict(parse_qsl(self.value("location.hash")[1:]))

    def back(self):
        self.browser.execute_async_script("addEventListener('popstate', () => arguments[0]()); history.back()")

    def focus(self):
        """The id of what has the focus, or of the nearest element around it that has one."""
        return self.value("document.activeElement.closest('[id]')?.id")

    def tracks(self):
        return [name for name, *_ in self.rows(".track .label")]
