"""Someone at the page, who waits for it to be drawn after each action."""

import base64
import io

import numpy as np
import pandas as pd
from matplotlib.image import imread

NO_WEBGL = """
const getContext = HTMLCanvasElement.prototype.getContext;
HTMLCanvasElement.prototype.getContext = function (type) { return type === "2d" ? getContext.call(this, type) : null; };
"""
#: Only Chromium tells Playwright of downloads, so the page hands over each file that it would save.
KEEP_DOWNLOADS = """
const makeAddress = URL.createObjectURL, blobs = new Map();
URL.createObjectURL = (blob) => { const url = makeAddress(blob); blobs.set(url, blob); return url; };
HTMLAnchorElement.prototype.click = function () {
  const reader = new FileReader();
  reader.onload = () => (window.saved = [this.download, reader.result.split(",")[1]]);
  reader.readAsDataURL(blobs.get(this.href));
};
"""


class Reader:
    def __init__(self, page):
        self.page, self.mouse = page, page.mouse

    def wait(self):
        self.page.wait_for_function("document.body.ariaBusy === 'false'", polling=10)

    def restart(self, width=1280, height=720):
        """Return to the first view, without the time that loading takes."""
        self.page.bring_to_front()
        if self.page.viewport_size != {"width": width, "height": height}:
            self.page.set_viewport_size({"width": width, "height": height})
            self.page.wait_for_function("map.layout.width === map.clientWidth && innerWidth === " + str(width))
        self.follow("")
        self.page.evaluate("scrollTo(0, 0)")
        return self

    def _moved(self, action):
        self.page.evaluate(
            f"new Promise((done) => {{ addEventListener('popstate', () => done(), {{ once: true }}); {action} }})"
        )
        self.wait()

    def follow(self, fragment):
        if self.page.evaluate("location.hash.slice(1)") != fragment:
            self._moved(f"location.hash = {fragment!r}")

    def back(self):
        self._moved("history.back()")

    def reload(self):
        self.page.reload()
        self.wait()

    def click(self, name, within="body", **options):
        self.page.locator(within).get_by_role("button", name=name, exact=True).first.click(**options)
        self.wait()

    def choose(self, menu, entry):
        self.page.select_option(menu, label=entry)
        self.wait()

    def search(self, text, *keys):
        self.page.fill("#search", text)
        for key in (*keys, "Enter"):
            self.page.keyboard.press(key)
        self.wait()

    def filter(self, text):
        self.page.get_by_label("Filter").first.fill(text)

    def text(self, selector="#panel"):
        return self.page.inner_text(selector)

    def texts(self, selector):
        return self.page.locator(selector).all_text_contents()

    def download(self, name, number=0):
        self.page.evaluate("window.saved = null")
        self.page.get_by_role("button", name=name).nth(number).click()
        self.file_name, data = self.page.wait_for_function("window.saved", polling=10).json_value()
        return io.BytesIO(base64.b64decode(data))

    def export(self, name="Export CSV", number=0):
        return pd.read_csv(self.download(name, number))

    def box(self, selector):
        return self.page.locator(selector).first.evaluate("(node) => node.getBoundingClientRect().toJSON()")

    def is_on_screen(self, selector):
        box, screen = self.box(selector), self.page.viewport_size
        right = min(screen["width"], self.box("#side")["right"])
        return box["width"] > 0 and box["top"] >= 0 and box["bottom"] <= screen["height"] and box["right"] <= right

    def ranges(self):
        return np.array(self.page.evaluate("[map.layout.xaxis.range, map.layout.yaxis.range]"))

    def highlighted(self):
        """Count the samples that stand out on the map."""
        drawn = "map.data.filter((trace) => trace.hoverinfo === 'none')"
        return self.page.evaluate(f"{drawn}.flatMap((trace) => trace.selectedpoints ?? []).length")

    def pixel(self, point):
        box, (x, y) = self.box("#map .nsewdrag"), self.ranges()
        across, up = (point[0] - x[0]) / (x[1] - x[0]), (point[1] - y[0]) / (y[1] - y[0])
        return round(box["left"] + box["width"] * across), round(box["bottom"] - box["height"] * up)

    def lasso(self, left, right):
        """Draw around the samples whose first coordinate lies between two values."""
        corners = [self.pixel(point) for point in [(left, -0.9), (right, -0.9), (right, 0.9), (left, 0.9)]]
        before = self.page.evaluate("location.hash")
        self.mouse.move(*corners[0])
        self.mouse.down()
        for corner in corners[1:]:
            self.mouse.move(*corner)
        self.mouse.up()
        self.page.wait_for_function("(before) => location.hash !== before", arg=before)
        self.wait()

    def point_at(self, point):
        self.mouse.move(*self.pixel(point))
        self.page.wait_for_selector("#tooltip")
        return self.text("#tooltip")

    def coloured_pixels(self):
        picture = imread(io.BytesIO(self.page.locator("#map").screenshot()))
        return (np.ptp(picture[..., :3], axis=2) > 0.2).sum()
