"""A headset and two controllers in, a whole body out."""

from ik_node import Model, Performer, Pipeline

pipeline = Pipeline(Model.load("avatar"))
for frame in Performer():  # or TrackerTable("recording.csv"), or Frame(time, {"head": Pose(...), ...})
    result = pipeline.step(frame)
    if frame.time % 4 == 0:
        miss = 1000 * result.residuals["right_hand"].metres
        print(f"{frame.time:4.0f} s: pelvis at {result.base.position.round(2)}, right hand {miss:.1f} mm off")
