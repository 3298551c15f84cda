import numpy as np
import pytest
from numpy.testing import assert_allclose

from ik_node import Pipeline, Settings
from ik_node.session import Session
from ik_node.teleop.posing.poser import Poser
from test.actor import soles
from test.teleop.test_poser import drag, run, save_stances
from test.viewer.pages import viewer_of

pytestmark = pytest.mark.xdist_group("viewer")


def pull(viewer, name, along, shift):
    """Takes hold of a gizmo's arrow with the mouse, and moves it by `shift` metres."""
    poser = viewer.window.poser
    shown = "name => !!window.__viserMutable.nodeRefFromName[name]?.visible"
    viewer.until(lambda: viewer.page.evaluate(shown, viewer.window.gizmos[name].name), 0.05)
    viewer.catch_up()
    start = poser.where(name).apply(0.11 * poser.size * np.array(along))
    viewer.mouse(*(viewer.pixel_of(start + share * np.array(shift)) for share in np.linspace(0, 1, 4)))


def choose(viewer, label, option):
    viewer.page.get_by_label(label, exact=True).click()
    options = viewer.page.get_by_role("option").filter(visible=True)
    options.first.wait_for()
    names = options.all_inner_texts()
    options.filter(has_text=option).click()
    return names


@pytest.mark.slow
def test_arrows_are_dragged_and_a_click_on_a_dot_puts_one_there(tmp_path, browser):
    with viewer_of("--pose", f"--set=node.poses={tmp_path}") as viewer:
        poser = viewer.window.poser
        height = poser.result.base.position[2]
        viewer.says("Posing by hand")
        viewer.until(lambda: viewer.picture().min() < 100)
        elbow, gizmo = poser.where("link:left_forearm"), viewer.window.gizmos["link:left_forearm"]
        viewer.mouse(viewer.pixel_of(elbow.position))
        viewer.until(lambda: gizmo.visible, 0.05)
        viewer.play(10)
        goal = elbow.apply(np.array([0.08, 0, 0]))
        pull(viewer, "link:left_forearm", (1, 0, 0), goal - elbow.position)
        viewer.until(lambda: np.allclose(poser.where("link:left_forearm").position, goal, atol=0.005), 0.05)
        viewer.until(lambda: not poser.pinned, 0.05)
        assert_allclose(run(poser)[-1].link_pose("left_forearm").position, goal, atol=0.005)
        assert gizmo.visible
        viewer.press("Rest")
        viewer.mouse(viewer.pixel_of(poser.where("link:right_shin").position))
        viewer.until(lambda: not gizmo.visible, 0.05)
        pull(viewer, "link:pelvis", (0, 0, 1), [0, 0, -0.2])
        viewer.until(
            lambda: abs(poser.result.base.position[2] - (height - 0.2)) < 0.03 and "link:pelvis" in viewer.text, 0.05
        )
        run(poser)
        head, hand = poser.result.link_pose("head").position, poser.where("link:left_hand")
        viewer.until(
            lambda: np.allclose(viewer.window.gizmos["link:left_hand"].position, hand.position, atol=1e-3), 0.05
        )
        viewer.page.wait_for_timeout(500)
        pull(viewer, "link:left_hand", (0, 1, 0), hand.rotation[:, 1] * -0.25)
        viewer.until(lambda: np.linalg.norm(poser.result.link_pose("left_hand").position - hand.position) > 0.2, 0.05)
        assert_allclose(run(poser)[-1].link_pose("head").position, head, atol=0.01)


@pytest.mark.slow
def test_a_blend_on_the_page_keeps_the_feet_on_the_floor(avatar, tmp_path, browser):
    save_stances(Poser(Session(Pipeline(avatar, Settings().updated({"node.poses": str(tmp_path)})))))
    with viewer_of("--pose", f"--set=node.poses={tmp_path}") as viewer:
        choose(viewer, "Pose", "narrow")
        choose(viewer, "Blend from", "wide")
        viewer.type(viewer.page.locator("input[inputmode]"), "0.5")
        poser = viewer.window.poser
        viewer.until(lambda: 0.2 < run(poser, 0.5)[-1].link_pose("left_foot").position[1] < 0.3, 0.02)
        assert np.abs(np.array(soles([poser.result]))[..., 2]).max() < 1e-3


@pytest.mark.slow
def test_a_robots_one_legged_pose_loads_after_a_restart_and_again_after_rest(robot, avatar, tmp_path, browser):
    settings = Settings().updated({"node.poses": str(tmp_path), "balance.step_time": 1})
    Poser(Session(Pipeline(avatar, settings))).save("the avatars")
    before = Poser(Session(Pipeline(robot, settings.updated({"profile": "robot"}))))
    drag(before, "link:left_foot", 0.1, 0, 0.15)
    saved = run(before, 2)[-1]
    assert saved.contacts == ["right_foot"] and before.save("stork")
    with viewer_of(
        "--pose", "--robot=robot", "--profile=robot", f"--set=node.poses={tmp_path}", "--set=balance.step_time=1"
    ) as viewer:
        poser = viewer.window.poser
        viewer.press("Load")
        viewer.says("Choose a pose first")
        assert choose(viewer, "Pose", "stork") == ["(none)", "stork"]
        for button, contacts in (("Load", 1), ("Rest", 2), ("Load", 1)):
            viewer.press(button)
            viewer.until(lambda contacts=contacts: len(run(poser, 0.5)[-1].contacts) == contacts, 0.02)
        assert_allclose(run(poser, 2)[-1].configuration.q, saved.configuration.q, atol=0.03)
        viewer.until(lambda: "Choose a pose first" not in viewer.text, 0.02)
