"""The page is driven in headless Chromium, which can resolve no host name."""

import shutil
from pathlib import Path

import pytest
from selenium import webdriver
from selenium.webdriver.common.keys import Keys
from selenium.webdriver.support.wait import WebDriverWait

import hamrun

ODD = '</script><img src=x onerror=alert(1)> a"b <!-- $data'


@pytest.fixture(scope="module")
def browser():
    chromium, driver = shutil.which("chromium") or shutil.which("chromium-browser"), shutil.which("chromedriver")
    if not (chromium and driver):
        pytest.skip("needs chromium and chromedriver on PATH: apt install chromium chromium-driver")
    options = webdriver.ChromeOptions()
    options.binary_location = chromium
    for flag in ("--headless", "--no-sandbox", "--disable-dev-shm-usage", "--host-resolver-rules=MAP * ~NOTFOUND"):
        options.add_argument(flag)
    with webdriver.Chrome(options, webdriver.ChromeService(driver)) as running:
        yield running


@pytest.fixture
def show(browser):
    """Opens a run's replay, and gives a function from a selector to the texts of what it finds on the learned side."""

    def show(run, **settings):
        hamrun.watch(run, "replay.html", **settings)
        browser.get(Path("replay.html").resolve().as_uri())
        script = "return [...document.querySelectorAll('section:last-child ' + arguments[0])].map(e => e.textContent)"
        return lambda selector: browser.execute_script(script, selector)

    yield show
    assert browser.get_log("browser") == []


def test_the_controls_move_through_the_episode(browser, show, trained):
    texts, trace = show(trained, steps=12), hamrun.explain(trained, steps=12).trace
    play, scrubber = (browser.find_element("id", name) for name in ("play", "scrubber"))
    source = trained.sources["taxi.ham"].splitlines()
    for step in trace.steps[:4]:
        [thread] = step.acting
        assert texts(".lit .code") == [source[int(thread.places[-1].rpartition(":")[2]) - 1].strip()]
        assert texts(".thread b") == [thread.action]
        for [chooser] in step.decisions:
            assert {f"{each.value:.2f}" for each in chooser.choice.alternatives} <= set(texts(".value"))
        browser.find_element("id", "forward").click()
    assert scrubber.get_property("value") == "4"
    scrubber.send_keys(Keys.END)
    assert texts(".score")[0].startswith(f"step {len(trace.steps) - 1}, return {trace.total:g}, ")

    scrubber.send_keys(Keys.HOME)
    play.click()
    assert play.text == "Pause"
    WebDriverWait(browser, 20, 0.02).until(lambda _: scrubber.get_property("value") != "0")
    play.click()
    paused = scrubber.get_property("value")
    browser.execute_async_script("setTimeout(arguments[0], 400)")
    assert (play.text, scrubber.get_property("value")) == ("Play", paused)


@pytest.mark.parametrize(
    ("program", "labels"), [("taxi", {"P"}), ("keepaway", {"0", "1", "2", "T"}), ("gather", {"mine", "depot", "3"})]
)
def test_every_built_in_domain_draws_itself_moving(browser, show, program, labels):
    texts = show(hamrun.train(hamrun.shipped_programs()[program], steps=200), steps=8)
    assert labels <= set(texts(".stage text"))
    pictures = set()
    for _ in range(8):
        pictures.add(browser.find_element("css selector", ".stage").get_property("innerHTML"))
        browser.find_element("id", "forward").click()
    assert len(pictures) > 1


@pytest.mark.parametrize(
    "program",
    [
        'domain gymnasium(id="FrozenLake-v1")\nmachine Top():\n    while True:\n        Act(Choose(Actions()))\n',
        'domain pettingzoo(env="mpe2.simple_v3")\nlearner random()\nmachine Top():\n    while True:\n        Act(1)\n',
    ],
)
def test_an_environments_own_frames_are_used(browser, show, program):
    Path("env.ham").write_text(program)
    show(hamrun.train("env.ham", steps=20), steps=2)
    assert browser.find_element("css selector", ".stage img").get_property("naturalWidth") > 100


def test_names_stay_text(browser, show):
    Path("sign.py").write_text(
        "import hamrun\nclass Sign(hamrun.Domain):\n    def reset(self, rng): pass\n"
        f"    def draw(self): return {ODD!r}\n"
        "    @hamrun.action\n    def Say(self, words: str): return 1, True\n"
    )
    Path("<b>.ham").write_text(f'domain "sign.py"()\nmachine Top():\n    Say(Choose({ODD!r}, "x", name={ODD!r}))\n')
    texts = show(hamrun.train("<b>.ham", episodes=3))
    assert browser.title == "<b>.ham"
    assert texts(".stage") == [ODD]
    assert ODD in texts(".lit")[0]
    assert texts(".choice > .faint") == [f"{ODD}, now"]
    assert not browser.find_elements("css selector", "img")


def test_the_command_replaces_only_pages(cli, folder):
    assert cli("watch run --steps 3").stdout == "replay.html\n"
    assert "Before learning" in Path("replay.html").read_text()
    assert "must end in .html" in cli("watch run --out taxi.ham", 1).stderr
