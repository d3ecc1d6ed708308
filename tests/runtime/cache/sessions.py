"""Sessions on a program's text."""

import hamlang
from runtime.session import Session
from runtime.setup import set_up


def open_session(text, domain="taxi()", learner="hamq-int"):
    setup = set_up(hamlang.parse({"main.ham": f"{text.strip()}\ndomain {domain}"}), learner)
    return Session(setup.checked, setup.environment, setup.learner, seed=0)


def trained(text, domain="taxi()", learner="hamq-int", episodes=30):
    session = open_session(text, domain, learner)
    session.run(episodes, None)
    return session
