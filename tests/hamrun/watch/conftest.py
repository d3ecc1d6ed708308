"""The page is driven in headless Chromium, which can resolve no host name."""

import json
import os
import re
import shutil
from functools import cache
from pathlib import Path

import pytest
from selenium import webdriver

import hamrun

FLAGS = (
    "--headless",
    "--disable-gpu",
    "--disable-dev-shm-usage",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-quic",
    "--disable-sync",
    "--no-first-run",
    "--host-resolver-rules=MAP * ~NOTFOUND",
)


@pytest.fixture(scope="session")
def shipped():
    """A short run of an example, with these options for its domain. It plays by its values, however poor."""

    @cache
    def shipped(program, **options):
        overrides = {f"domain.{name}": value for name, value in options.items()}
        return hamrun.train(hamrun.shipped_programs()[program], steps=1500, overrides=overrides, select=False)

    return shipped


@pytest.fixture
def page_data():
    """What a run's replay holds, with no browser."""

    def page_data(run, **settings):
        html = hamrun.watch(run, **settings).html
        return json.loads(re.search(r'<script id="data"[^>]*>(.*?)</script>', html)[1])

    return page_data


@pytest.fixture(scope="package")
def browser():
    chromium, driver = shutil.which("chromium") or shutil.which("chromium-browser"), shutil.which("chromedriver")
    if not (chromium and driver):
        give_up = pytest.fail if os.environ.get("HAMRUN_REQUIRE_BROWSER") else pytest.skip
        give_up("needs chromium and chromedriver on PATH: apt install chromium chromium-driver")
    options = webdriver.ChromeOptions()
    options.binary_location = chromium
    is_root = hasattr(os, "geteuid") and os.geteuid() == 0  # Chromium's sandbox will not start then.
    for flag in (*FLAGS, *["--no-sandbox"] * is_root):
        options.add_argument(flag)
    with webdriver.Chrome(options, webdriver.ChromeService(driver)) as running:
        yield running


@pytest.fixture
def screen(browser):
    """Sets the window's inner size and its colour scheme."""

    def screen(width=1280, scheme="light"):
        size = {"width": width, "height": 800, "deviceScaleFactor": 1, "mobile": False}
        browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", size)
        features = [{"name": "prefers-color-scheme", "value": scheme}]
        browser.execute_cdp_cmd("Emulation.setEmulatedMedia", {"features": features})

    screen()
    return screen


@pytest.fixture
def show(browser, screen):
    """Opens a run's replay, and gives a function from a selector to the texts of what it finds on the learned side."""

    def show(run, **settings):
        hamrun.watch(run, "replay.html", **settings)
        browser.get(Path("replay.html").resolve().as_uri())
        script = "return [...document.querySelectorAll('section:last-child ' + arguments[0])].map(e => e.textContent)"
        return lambda selector: browser.execute_script(script, selector)

    yield show
    assert browser.get_log("browser") == []
