"""A page in a browser, used as a person uses it. Selenium drives both Chromium and Firefox."""

import os
import shutil

import numpy as np
import pytest

DESKTOP, PHONE = (1100, 700), (390, 720)
#: The names that each browser goes by, and its driver's.
PROGRAMS = {
    "chromium": (("chromium", "chromium-browser", "google-chrome"), "chromedriver"),
    "firefox": (("firefox-esr", "firefox"), "geckodriver"),
}
#: Runs before the page's own scripts.
WATCH = """() => {
  window.faults = [];
  addEventListener("error", (event) => faults.push(event.message));
  addEventListener("unhandledrejection", (event) => faults.push(String(event.reason)));
}"""


def launch(name):
    """Start a browser with no window, or skip. Selenium is given both paths, so it fetches none."""
    from selenium import webdriver

    names, driver_name = PROGRAMS[name]
    program, driver = next(filter(None, map(shutil.which, names)), None), shutil.which(driver_name)
    if not (program and driver):
        pytest.skip(f"{names[0]} and {driver_name} must be on the PATH")
    if name == "firefox":
        options = webdriver.FirefoxOptions()
        start, service = webdriver.Firefox, webdriver.FirefoxService(driver)
    else:
        options = webdriver.ChromeOptions()
        start, service = webdriver.Chrome, webdriver.ChromeService(driver)
        for switch in ("gpu", "background-networking", "component-update", "dev-shm-usage"):
            options.add_argument(f"--disable-{switch}")
        if hasattr(os, "geteuid") and os.geteuid() == 0:
            options.add_argument("--no-sandbox")  # Chromium refuses root without it
    options.add_argument("--headless")
    options.binary_location, options.enable_bidi = program, True
    browser = start(options, service)
    browser.script.pin(WATCH)
    return browser


class Page:
    def __init__(self, browser):
        self.browser = browser

    def open(self, path, size=DESKTOP, address=""):
        browser, (width, height) = self.browser, size
        browser.browsing_context.set_viewport(
            context=browser.current_window_handle, viewport={"width": width, "height": height}
        )
        browser.get(path.as_uri() + address)
        self.run("")

    def run(self, script, *arguments):
        """Run statements once the page is drawn, with what its `main` returns in scope."""
        # Only the page's own `eval` sees its constants in Firefox.
        function = f"""(async function () {{
            const {{ data, view, features, blockers, layers }} = await viewer;
            await new Promise((drawn) => requestAnimationFrame(drawn));
            {script}
        }})"""
        call = "return window.eval(arguments[0])(...arguments[1])"
        return self.browser.execute_script(call, function, list(arguments))

    def faults(self):
        """Return the page's errors, and the other files that it asked for."""
        asked = "performance.getEntriesByType('resource').map((entry) => entry.name)"
        return self.browser.execute_script(f"return [...(window.faults ?? []), ...{asked}]")

    def all(self, selector):
        return self.browser.find_elements("css selector", selector)

    def one(self, selector):
        return self.browser.find_element("css selector", selector)

    def text(self, selector):
        return self.one(selector).text

    def press(self, text, within="body"):
        """Click the button, link, label or option whose text starts so."""
        kinds = "self::button or self::a or self::label or self::option"
        path = f'.//*[{kinds}][starts-with(normalize-space(), "{text}")]'
        self.one(within).find_element("xpath", path).click()

    def type(self, selector, *keys):
        self.one(selector).clear()
        self.one(selector).send_keys(*keys)

    def box(self, selector):
        """Return the left, top, right and bottom of an element, in pixels of the window."""
        script = (
            "const b = arguments[0].getBoundingClientRect(); return [b.x, b.y, b.right, b.bottom]"
        )
        return np.array(self.browser.execute_script(script, self.one(selector)))

    def is_in_sight(self, selector):
        """Say whether an element is on top at each of its corners."""
        left, top, right, bottom = (self.box(selector) + np.array([3, 3, -3, -3])).tolist()
        script = """const [element, corners] = arguments;
            return corners.every((at) => element.contains(document.elementFromPoint(...at)))"""
        corners = [[x, y] for x in (left, right) for y in (top, bottom)]
        return self.browser.execute_script(script, self.one(selector), corners)

    def pixel(self, point):
        """Return where in the window a point in map units now is."""
        script = "return view.map.latLngToContainerPoint(view.latLngs(placeOf(data, arguments[0])))"
        found = self.run(script, [float(part) for part in point])
        return np.add(self.box("#map")[:2], (found["x"], found["y"]))

    def click(self, point, aside=(0, 0)):
        from selenium.webdriver.common.actions.action_builder import ActionBuilder

        actions = ActionBuilder(self.browser, duration=0)
        actions.pointer_action.move_to_location(*map(round, self.pixel(point) + aside)).click()
        actions.perform()

    def screenshot(self):
        self.run("")
        return self.browser.get_screenshot_as_png()
