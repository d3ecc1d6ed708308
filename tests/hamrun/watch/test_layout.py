"""The page's size, steadiness and contrast, measured in the browser at every step of a replay."""

from pathlib import Path

import pytest

import hamrun

MEASURES = Path(__file__).with_name("measures.js").read_text()
BLANK = """
import hamrun

class Blank(hamrun.Domain):
    def reset(self, rng):
        self.said = []

    @hamrun.sensor
    def Said(self):
        return self.said

    @hamrun.action
    def Say(self, word):
        self.said = [*self.said, word]
        return len(word), len(self.said) == 12
"""
SWATCHES = """
    def draw(self):
        from runtime.domains.drawing import Box, Disc
        colours = ["yellow", "white", "navy", "#fff", "#0f0", "#777777", "rgb(255 230 0)", "hsl(180 90% 60%)", "#fff1"]
        return [Box(4, 0, 10, 2, "black"), *(Disc(x, 0, 0.4, colour, "label") for x, colour in enumerate(colours))]
"""
TERMINAL = """
    def draw(self):
        return "".join(f"\\x1b[{code}m{'wide' * 9}\\x1b[0m" for code in (*range(30, 38), *range(40, 48)))
"""
EXAMPLES = {
    "taxi": ("taxi", {}),
    "gather": ("gather", {}),
    "a crowd": ("gather", {"workers": 24}),
    "3 v 2": ("keepaway", {}),
    "5 v 4": ("keepaway", {"keepers": 5, "takers": 4, "size": 30}),
    "gymnasium": ("frozen-lake", {}),
}
OWN = {"no picture": BLANK, "any colour": BLANK + SWATCHES, "terminal": BLANK + TERMINAL}


@pytest.fixture(params=[*EXAMPLES, *OWN])
def run(request, shipped):
    if request.param in EXAMPLES:
        program, options = EXAMPLES[request.param]
        return shipped(program, **options)
    Path("blank.py").write_text(OWN[request.param])
    Path("blank.ham").write_text(
        f'domain "blank.py"()\nmachine Top():\n    while True:\n        Say(Choose("a", "{"long" * 20}"))\n'
    )
    return hamrun.train("blank.ham", episodes=20)


def test_the_page_fits_holds_still_and_can_be_read(browser, screen, show, run):
    def throughout(measure):
        return browser.execute_script("return throughout(arguments[0])", measure)

    show(run, steps=14)
    browser.execute_script(MEASURES)
    assert throughout("offScreen") == []
    assert throughout("pageHeight") == [800]
    assert throughout("badgesMissing") == [0]
    for width, scheme in ((1280, "light"), (400, "dark")):
        screen(width, scheme)
        assert len(throughout("frames")) == 1
        assert throughout("sideways") == []
        assert throughout("clippedBadges") == []
        assert throughout("faintText") == []
