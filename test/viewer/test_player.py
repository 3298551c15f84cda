from urllib.request import ProxyHandler, build_opener

import pytest

from ik_node import Performer, Pipeline, Pose
from test.actor import play
from test.urdfs import joint, load, urdf

Player = pytest.importorskip("ik_node.viewer.player").Player


@pytest.fixture
def start():
    players = []
    yield lambda model, results: players.append(Player(Pipeline(model), results, "127.0.0.1", 18080)) or players[-1]
    players[0].server.stop()


def test_it_serves_a_page_and_plays_slows_pauses_and_scrubs(robot, start):
    performer = Performer()
    player = start(robot, play(robot, lambda time: performer.frame(time).poses, 1))
    assert b"<html" in build_opener(ProxyHandler({})).open(f"http://127.0.0.1:{player.server.get_port()}").read()
    player.advance(0)
    player.advance(0.205)
    assert player.frame.value == 12
    player.speed.value = "0.25x"
    player.advance(0.2)
    assert player.frame.value == 15
    player.playing.value, player.frame.value = False, 30
    player.advance(0.2)
    player.advance(0.2)
    assert player.frame.value == 30 and "0.50 s" in player.readout.content


def test_a_links_name_stays_text_on_the_page(start):
    model = load(urdf(joint("hinge", "base", "&lt;script&gt;")))
    player = start(model, play(model, lambda time: {"link:<script>": Pose()}, 0.1))
    player.advance(0)
    assert "link:&lt;script&gt;" in player.readout.content
