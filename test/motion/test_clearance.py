from xml.etree import ElementTree

import coal
import numpy as np
import pytest
from numpy.testing import assert_allclose

from ik_node import Configuration, Frame, Pipeline, Pose, Settings, rest_configuration
from ik_node.geometry.rotations import angle_between
from ik_node.geometry.segments import nearest_points
from ik_node.model.capsules import fit_capsules
from ik_node.model.hulls import close_pairs
from ik_node.motion.clearance import capsules_of
from ik_node.solver import hierarchical_qp, qp
from ik_node.solver.constraints.close_links import CloseLinks
from ik_node.solver.constraints.obstacles import Obstacle, Obstacles
from ik_node.solver.constraints.self_collision import SelfCollision
from test.actor import HANDS_AHEAD, STANDING, Actor, mix, path, play
from test.urdfs import MASS, PLANAR_ARM, joint, load, urdf

BAR = '<collision><origin xyz="0.15 0 0"/><geometry><box size="0.26 0.06 0.06"/></geometry></collision></link>'


def deepest_overlap(model, result, first, second):
    """Between two links' own collision shapes, by coal."""

    def placed(link):
        for shape in model.tree.description.links[link].collisions:
            solid = {"box": coal.Box(*shape.size), "cylinder": coal.Cylinder(*shape.size[1:])}[shape.kind]
            yield solid, coal.Transform3s(*(result.link_pose(link) @ shape.origin)[::-1])

    return -min(
        coal.distance(*a, *b, coal.DistanceRequest(), coal.DistanceResult())
        for a in placed(first)
        for b in placed(second)
    )


@pytest.mark.parametrize("pace", [0.5, 0.55, 0.7, 0.75])
def test_a_robots_shape_is_kept_through_fast_gestures_at_a_low_frame_rate(robot, pace):
    pipeline, capsules, depths = Pipeline(robot, Settings(calibration="exact")), capsules_of(robot), []
    out, across = HANDS_AHEAD | {"shoulder_raise": -0.8}, HANDS_AHEAD | {"shoulder_raise": -0.6, "shoulder_sweep": 2.0}
    for frame in range(48):
        poses = Actor().poses(mix(out, across, 0.5 - 0.5 * np.cos(pace * frame)))
        kinematics = pipeline.step(Frame(frame / 24, poses)).solution.kinematics
        depths.append((capsules.least_distances() - capsules.distances(kinematics.body_poses())).max())
    # The lower bound only shows that the links come close. At 24 Hz, the nearest sample can be 3 cm short of contact.
    assert -0.04 < max(depths) < 0.01


def test_nearest_points_agree_with_a_search():
    random, shares = np.random.default_rng(0), np.linspace(0, 1, 201)[:, None, None]
    starts, spans, other_starts, other_spans = random.normal(size=(4, 40, 3))
    other_spans[:5], spans[5:10] = spans[:5] * 2, 0
    first, second = nearest_points(starts, spans, other_starts, other_spans)
    searched = np.linalg.norm((starts + shares * spans)[:, None] - (other_starts + shares * other_spans), axis=-1).min(
        (0, 1)
    )
    assert_allclose(np.linalg.norm(first - second, axis=1), searched, atol=0.003)


def test_capsules_fit_a_cylinder_and_fall_back_to_inertia():
    rod = '<collision><geometry><cylinder radius="0.05" length="0.6"/></geometry></collision></link>'
    model = load(
        urdf(
            joint("a", "base", "rod").replace("</link>", rod),
            joint("b", "rod", "lump", xyz="0 0 1").replace("0.01", "0.001"),
        )
    )
    capsules = fit_capsules(model, model.neutral())
    assert capsules.bodies.tolist() == [2, 3] and capsules.radii[0] == pytest.approx(0.05, abs=0.003)
    assert capsules.radii[1] == pytest.approx(0.043, abs=0.003)  # a cube of 1 kg and this inertia has sides of 77 mm


def test_jacobians_match_finite_differences(robot):
    rest, bars = rest_configuration(robot), load(PLANAR_ARM.replace("</link>", BAR, 3).replace("2.5", "3"))
    capsules, random = fit_capsules(robot, rest), np.random.default_rng(0)
    near = robot.advanced(
        rest,
        np.array([0.0] * 6 + [-0.3 * ("shoulder_roll" in name) for name in robot.joint_names])
        + random.normal(0, 0.02, 37),
    )
    things = [
        Obstacle("box", (0.6, 0, 0.8), (0, 0.1, 0.2)),
        Obstacle("capsule", (0, 0.3, 0.5)),
        Obstacle("plane", (0, 0, -0.02)),
    ]
    folded = Configuration.of(Pose(), np.array([0, 2.0, 2.09]))
    for model, start, constraint in (
        (robot, near, SelfCollision(capsules, 0.005)),
        (robot, near, Obstacles(capsules, things, 0.005)),
        (bars, folded, CloseLinks(close_pairs(bars, bars.neutral()), np.full(3, 0.05))),
    ):
        step = random.normal(0, 1e-5, model.step_size)
        before, jacobian = constraint.linearise(model.kinematics(start))
        after = constraint.linearise(model.kinematics(model.advanced(start, step)))[0]
        assert len(before), constraint
        assert np.abs(after - before - model.reduced(jacobian) @ step).max() < 2e-7


@pytest.mark.parametrize(("kind", "size", "between"), [("revolute", 0.8, 1), ("prismatic", 0.8, 1), ("revolute", 4, 4)])
def test_a_long_or_sliding_link_stops_at_what_it_is_driven_into(kind, size, between):
    def box(x, sides):
        return f'<collision><origin xyz="{x} 0 0"/><geometry><box size="{sides}"/></geometry></collision></link>'

    parts = [
        joint("j0", "base", "link0", limits=(-0.01, 0.01)).replace("</link>", box(-0.6 * size, f"0.1 {1.2 * size} 0.1"))
    ]
    for n in range(between):  # few enough for hulls, or too many
        parts.append(
            joint(f"j{n + 1}", f"link{n}", f"link{n + 1}", axis="1 0 0", limits=(-0.01, 0.01)).replace(MASS, "")
        )
    rod = joint(
        "move",
        f"link{between}",
        "rod",
        kind,
        axis="0 0 1" if kind == "revolute" else "1 0 0",
        limits=(-0.7, 3),
        speed=5,
    )
    parts += [
        rod.replace("</link>", box(size / 2, f"{size} 0.05 0.05")),
        joint("mount", "rod", "tip", "fixed", f"{size} 0 0"),
    ]
    model = load(urdf(*parts))

    def target(way):
        tip = size * np.array([np.cos(way), np.sin(way), 0]) if kind == "revolute" else np.array([size - way / 4, 0, 0])
        return {"link:tip": Pose(tip)}

    for pace in (0.6, 1, 1.3, 2):
        pipeline = Pipeline(model, Settings(profile="robot"))
        results = [pipeline.step(Frame(t, target(min(pace * t, 2.9)))) for t in np.arange(0, 12, 1 / 30)]
        overlaps = [deepest_overlap(model, result, "link0", "rod") for result in results]
        assert max(overlaps) < 0.0005 and overlaps[-1] > -0.1, pace


@pytest.mark.parametrize("profile", ["avatar", "robot"])
def test_a_hand_that_goes_into_the_chest_stops_at_it(robot, profile):
    devices = Actor().devices(HANDS_AHEAD)
    start, axes = devices["left_hand"]
    results = play(
        robot,
        lambda t: devices | {"left_hand": Pose(start + np.tanh(2 * t) * ([-0.03, -0.03, 1.25] - start), axes)},
        2,
        profile=profile,
    )
    assert (
        max(
            deepest_overlap(robot, result, "torso", link)
            for result in results
            for link in ("left_hand", "left_forearm")
        )
        < 0
    )
    assert results[-1].residuals["left_hand"].metres > 0.03


@pytest.mark.parametrize("library", ["daqp", "scipy"])
def test_links_that_sit_close_together_are_kept_apart_by_their_true_shapes(library, monkeypatch):
    pytest.importorskip(library)
    monkeypatch.setattr(hierarchical_qp, "solve_qp", qp.load(library))
    bars = load(PLANAR_ARM.replace("</link>", BAR, 3).replace("2.5", "3"))
    results = play(
        bars,
        lambda time: {
            "link:tip": Pose(np.array([0.4 - 0.15 * time, 0.3 - 0.2 * time, 0])),
            "link:lower": Pose(np.array([0.3, 0, 0])),
        },
        2,
        profile="robot",
        targets={"lower": {"level": 1, "orientation_weights": 0}},
    )
    assert -0.002 < max(deepest_overlap(bars, result, "upper", "hand") for result in results) < 0.0005


@pytest.mark.parametrize(
    ("flexion", "least", "most"), [(0.5, 0.45, 0.6), (1.5, 0.45, 1.3)], ids=["stride", "knee raised"]
)
def test_a_pelvis_that_is_drawn_in_the_way_of_a_stride_stops_the_thigh_only_beyond_it(robot, flexion, least, most):
    description = ElementTree.fromstring(robot.tree.description.portable_xml())
    housing = '<collision><origin xyz="0.14 0.095 -0.03"/><geometry><box size="0.1 0.16 0.16"/></geometry></collision>'
    description.find("link[@name='pelvis']").append(ElementTree.fromstring(housing))
    model = load(ElementTree.tostring(description, encoding="unicode"))
    stride = STANDING | {"left_hip_flexion": flexion}
    last = play(model, lambda time: Actor().poses(mix(STANDING, stride, 2 * time)), 0.7, rate=30, calibration="exact")[
        -1
    ]
    hip, knee = (last.solution.kinematics.pose(site) for site in (model.anatomy.pelvis, model.anatomy.legs[0].middle))
    assert least < angle_between(hip.rotation, knee.rotation) < most


@pytest.mark.parametrize(
    "obstacle",
    [
        {"shape": "box", "position": [0.8, 0, 0.9], "size": [1, 2, 1]},
        {"shape": "plane", "position": [0.3, 0, 0], "turn": [0, -np.pi / 2, 0]},
        {"shape": "capsule", "position": [5.3, -0.2, 0.9], "radius": 5},
    ],
    ids=lambda obstacle: obstacle["shape"],
)
def test_a_hand_stops_short_of_an_obstacle(robot, obstacle):
    settings = {"profile": "robot", "collision.obstacles.wall": obstacle, "targets.right_hand.orientation_weights": 0}
    results = play(
        robot, lambda time: {"link:right_hand": Pose(np.array([0.1 + 0.4 * time, -0.2, 0.9]))}, 1.5, **settings
    )
    assert 0.15 < path(results, "right_hand")[:, 0].max() < 0.3 - 0.02
