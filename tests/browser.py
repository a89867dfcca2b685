"""Headless Chromium, driven through chromedriver on loopback."""

import http.client
import json
import os
import re
import shutil
import subprocess
import time
from contextlib import closing, contextmanager

import pytest

ENTER, DOWN = "\ue007", "\ue015"
_FLAGS = ["--headless", "--window-size=1400,900", "--disable-component-update", "--host-resolver-rules=MAP * ~NOTFOUND"]


class Browser:
    def __init__(self, port, profile):
        self._port, self._path = port, "/session"
        as_root = ["--no-sandbox"] * (os.geteuid() == 0)  # Its sandbox does not start for root.
        options = {"goog:chromeOptions": {"args": [*_FLAGS, *as_root, f"--user-data-dir={profile}"]}}
        self._path += "/" + self.send("", capabilities={"alwaysMatch": options})["sessionId"]

    def send(self, path, method="POST", **body):
        with closing(http.client.HTTPConnection("127.0.0.1", self._port, timeout=120)) as connection:
            connection.request(method, self._path + path, json.dumps(body) if method == "POST" else None)
            response = connection.getresponse()
            value = json.load(response)["value"]
        assert response.status == 200, value
        return value

    def open(self, url):
        self.send("/url", url=url)

    def click(self, selector):
        self.send(f"{self._element(selector)}/click")

    def type(self, selector, text):
        self.send(f"{self._element(selector)}/value", text=text)

    def press(self, keys):
        """Type wherever the focus is."""
        (id,) = self.send("/element/active", "GET").values()
        self.send(f"/element/{id}/value", text=keys)

    def run(self, script):
        return self.send("/execute/sync", script=script, args=[])

    def resize(self, width, height):
        screen = {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": False}
        self.send("/goog/cdp/execute", cmd="Emulation.setDeviceMetricsOverride", params=screen)

    def html(self, selector, once=""):
        """What an element holds, as soon as that includes `once`."""
        deadline = time.monotonic() + 30
        while once not in (found := self.send(f"{self._element(selector)}/property/innerHTML", "GET")):
            assert time.monotonic() < deadline, found
        return found

    def complaints(self):
        return self.send("/se/log", type="browser")

    def _element(self, selector):
        (id,) = self.send("/element", using="css selector", value=selector).values()
        return f"/element/{id}"


@contextmanager
def chromium(profile):
    program = shutil.which("chromedriver") or pytest.fail("Install chromium and chromium-driver to run these tests.")
    with subprocess.Popen([program, "--port=0"], stdout=subprocess.PIPE, text=True) as driver:
        try:
            started = next(line for line in driver.stdout if "successfully" in line)
            browser = Browser(int(re.findall(r"\d+", started)[-1]), profile)
            try:
                yield browser
            finally:
                browser.send("", "DELETE")
        finally:
            driver.terminate()
