"""The colours of the marks, and what each means."""

MET, MISSED, LOOSE = (25, 160, 80), (225, 40, 40), (150, 150, 160)
TRACKER, BALANCE, FOOTSTEP, CAPTURE_POINT = (225, 50, 170), (240, 180, 0), (50, 100, 255), (0, 170, 200)
OPERATOR, CAPSULE, OBSTACLE = (90, 90, 110), (40, 150, 255), (235, 140, 70)
POLE, LINK, RANGE = (160, 70, 220), (250, 200, 40), (60, 120, 255)

TARGETS = {
    MET: "a target that is met",
    MISSED: "one that is missed, with a line to its link",
    LOOSE: "one that only guides the pose",
    BALANCE: "the centre of mass, and the feet's support",
}
FOLLOWING = {TRACKER: "a tracker, with its x, y and z axes", OPERATOR: "the operator, as tracked and estimated"}
WALKING = {FOOTSTEP: "the next footsteps", CAPTURE_POINT: "the capture point"}
POSING = {LINK: "a link: click it for a handle", POLE: "an elbow's or a knee's pole", RANGE: "a joint's range"}
COLLISION = {CAPSULE: "a collision capsule", OBSTACLE: "an obstacle"}
