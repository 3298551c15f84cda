from pathlib import Path

import pytest

from ik_node import IkError, Model, Pipeline, Settings


def loaded(tmp_path, text):
    (tmp_path / "settings.yaml").write_text(text)
    return Settings.load(tmp_path / "settings.yaml")


@pytest.mark.parametrize(
    "text",
    [
        "balance: {margin: 3e-2}",
        "balance.margin: 0.03",
        "/**: {ros__parameters: {use_sim_time: true, balance: {margin: 0.03}}}",
        "lab: {ik_node: {ros__parameters: {balance.margin: 0.03}}}\nrviz: {ros__parameters: {other: 1}}",
    ],
)
def test_plain_yaml_and_ros_parameter_files_mean_the_same(tmp_path, text):
    assert loaded(tmp_path, text).balance.margin == 0.03


def test_a_links_name_may_hold_dots():
    assert Settings().updated({"targets.hand.L.level": 1}).targets["hand.L"].level == 1


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("profil: robot", "did you mean profile"),
        ("profile: robt", "one of avatar, robot"),
        ("balance: {margin: 3}", "from 0.002 to 0.2"),
        ("balance: {margin: .nan}", "a number"),
        ("balance: {steps: 1}", "true or false"),
        ("balance: 3", "unknown setting"),
        ("targets: {hand: {level: 1.5}}", "whole number"),
        ("targets: {hand: {position_weights: [1, 1]}}", "1 or 3 values"),
        ("profile: robot\nprofile: avatar", "given twice"),
        ("profile: [", "not valid YAML"),
        ("- profile", "name: value"),
    ],
)
def test_a_bad_setting_gives_one_line_with_the_cause(tmp_path, text, cause):
    with pytest.raises(IkError, match=cause) as error:
        loaded(tmp_path, text)
    assert "\n" not in str(error.value)


def test_the_shipped_example_works():
    settings = Settings.load(Path(__file__).parents[1] / "config/example.yaml")
    model = Pipeline(Model.load(settings.robot, settings.model), settings).model
    assert model.joint_index("lumbar_twist") not in model.limits.free
