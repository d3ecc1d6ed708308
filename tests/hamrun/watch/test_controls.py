"""What the page shows, and moving through it by mouse and by keyboard."""

import re
from pathlib import Path

import pytest
from selenium.webdriver import ActionChains
from selenium.webdriver.common.keys import Keys
from selenium.webdriver.support.wait import WebDriverWait

import hamrun

ODD = '</script><img src=x onerror=alert(1)> a"b <!-- $data'


@pytest.fixture
def press(browser):
    """Types wherever the focus is, and gives the step that the page then stands at."""

    def press(*keys):
        ActionChains(browser).send_keys(*keys).perform()
        return int(browser.find_element("id", "scrubber").get_property("value"))

    return press


@pytest.fixture
def tab_to(browser, press):
    def tab_to(selector):
        for _ in range(80):
            press(Keys.TAB)
            if browser.execute_script("return document.activeElement.matches(arguments[0])", selector):
                return browser.switch_to.active_element
        pytest.fail(f"Tab never reaches {selector}")

    return tab_to


def test_each_step_has_the_number_line_and_values_that_explain_gives_it(browser, show, trained):
    texts, explanation = show(trained, steps=12), hamrun.explain(trained, steps=12)
    source = trained.sources["taxi.ham"].splitlines()
    told = dict(re.findall(r"^step (\d+) (.*?)\n\n", str(explanation), re.MULTILINE | re.DOTALL))
    assert len(told) > 3
    for number, step in enumerate(explanation.trace.steps[:-1], 1):
        [thread] = step.acting
        assert texts(".score")[0].startswith(f"step {number} of ")
        assert texts(".lit .code") == [source[int(thread.places[-1].rpartition(":")[2]) - 1].strip()]
        assert texts(".thread b") == [thread.action]
        assert texts(".outcome b") == [f"Then {step.outcome}."] * bool(step.outcome)
        if step.decisions:
            assert texts(".picked .value") == re.findall(r"\* \S+ +Q +(\S+)", told[str(number)]) != []
        browser.find_element("id", "forward").click()
    assert texts(".outcome") == str(explanation).splitlines()[-1:]


def test_play_and_pause(browser, show, trained, press):
    show(trained, steps=40)
    play, scrubber = (browser.find_element("id", name) for name in ("play", "scrubber"))
    press(" ")
    assert play.text == "Pause"
    WebDriverWait(browser, 20, 0.02).until(lambda _: scrubber.get_property("value") != "1")
    play.click()
    paused = scrubber.get_property("value")
    browser.execute_async_script("setTimeout(arguments[0], 400)")
    assert (play.text, scrubber.get_property("value")) == ("Play", paused)


def test_keys_jump_between_the_decisions_of_the_thread_that_is_followed(browser, show, shipped, press, tab_to):
    run = shipped("keepaway")
    texts, steps = show(run, steps=30), hamrun.explain(run, steps=30).trace.steps
    assert [press(key) for key in (Keys.RIGHT, Keys.RIGHT, Keys.LEFT, Keys.END, Keys.HOME)] == [2, 3, 2, 31, 1]
    tab_to("#show").send_keys("after")
    assert not browser.find_element("css selector", "section").is_displayed()
    tab_to("#help")
    stops = []
    for followed in (None, 0, 1, 2):
        numbers = [
            number
            for number, step in enumerate(steps, 1)
            if any(each.choice and followed in (None, *each.effectors) for joint in step.decisions for each in joint)
        ]
        press(Keys.END)
        assert [press("p") for _ in numbers] == numbers[::-1]
        assert [press("n") for _ in numbers] == [*numbers[1:], numbers[-1]]
        if followed is not None:
            thread = steps[numbers[-1] - 1].acting[followed]
            assert texts(".when") == [f"Thread {followed} chooses now"]
            assert texts(".source .badge") == [str(followed)]
            shown = {f"{name.strip()}()={value}" for name, value in zip(texts("dt"), texts("dd"), strict=True)}
            assert set(thread.readings) < shown and any(each.startswith("PassAngle(1) keeper ") for each in shown)
        stops.append(tuple(numbers))
        press("f")
    assert len(set(stops)) > 2


def test_every_control_works_by_keyboard(browser, show, shipped, press, tab_to):
    texts = show(shipped("keepaway"), steps=30)
    tab_to("#help")
    press(Keys.ENTER)
    assert browser.find_element("id", "keys").is_displayed()
    press(Keys.ESCAPE)
    tab_to("#forward")
    assert (press(" "), press(Keys.ENTER), browser.find_element("id", "play").text) == (2, 3, "Play")
    tab_to("#speed").send_keys(Keys.DOWN)
    assert browser.find_element("id", "speed").get_property("value") == "4"
    tab_to("#scrubber")
    assert press(Keys.HOME, Keys.UP) == 2
    tab_to("section:last-child .thread:nth-child(3)")
    press(Keys.ENTER)
    assert texts('.thread[aria-pressed="true"] .badge') == ["2"]


def test_an_alternative_opens_to_show_its_rule_and_what_lies_below(show, trained, press, tab_to, browser):
    texts, [[thread]] = show(trained, steps=2), hamrun.explain(trained).trace.steps[0].decisions
    [other] = [each for each in thread.choice.alternatives if not each.picked]
    tab_to("section:last-child .row:not(.picked)")
    press(Keys.ENTER)
    assert browser.switch_to.active_element.text.startswith(other.text)
    assert texts(".remark")[0].startswith(f"task {other.text} rule: when At(")
    below = [float(value) for value in texts(".choice:nth-child(2) .value")]
    assert below == pytest.approx([each.value for each in other.then.alternatives], abs=1e-3)


def test_a_cut_episode_says_how_to_see_the_rest(browser, show, trained, press):
    texts = show(trained, steps=2)
    assert "--steps 128" in browser.find_element("id", "notes").text
    press(Keys.END)
    assert "--steps 128" in texts(".outcome")[0]
    show(trained, steps=128)
    assert "--steps" not in browser.find_element("tag name", "body").text


@pytest.mark.parametrize(
    ("program", "labels", "named"),
    [("taxi", {"P"}, "passenger"), ("keepaway", {*"012T"}, "target of the pass"), ("gather", {"mine", "3"}, "ore")],
)
def test_every_built_in_domain_draws_itself_moving_with_a_legend(browser, show, shipped, program, labels, named):
    texts = show(shipped(program), steps=8)
    assert labels <= set(texts(".stage text"))
    assert {named, "running line"} <= set(browser.find_element("id", "legend").text.splitlines())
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


def test_names_stay_text(browser, show, press):
    Path("sign.py").write_text(
        "import hamrun\nclass Sign(hamrun.Domain):\n    def reset(self, rng): pass\n"
        f"    def draw(self, *arguments): return {ODD!r}\n"
        "    explain_call = explain_step = explain_ending = draw\n"
        "    @hamrun.action\n    def Say(self, words: str): return 1, True\n"
    )
    Path("<b>.ham").write_text(f'domain "sign.py"()\nmachine Top():\n    Say(Choose({ODD!r}, "x", name={ODD!r}))\n')
    texts = show(hamrun.train("<b>.ham", episodes=3))
    assert browser.title == "<b>.ham"
    assert texts(".stage") == texts(".label") == texts(".thread .meaning") == [ODD]
    assert ODD in texts(".lit")[0] and ODD in texts(".outcome")[0]
    press(Keys.END)
    assert ODD in texts(".outcome")[0]
    assert not browser.find_elements("css selector", "img")


def test_the_command_replaces_only_pages(cli, folder):
    assert cli("watch run --steps 3").stdout == "replay.html\n"
    assert "Before learning" in Path("replay.html").read_text()
    assert "must end in .html" in cli("watch run --out taxi.ham", 1).stderr
