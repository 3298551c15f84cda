"""Run by speed.py in placo's own environment: prints the seconds that each step took, and the last miss."""

import json
import sys
import time

import numpy as np
import placo

problem = np.load(sys.argv[1])
robot = placo.RobotWrapper(sys.argv[2], placo.Flags.ignore_collisions)
robot.state.q[:7] = problem["start"][:7]
for name, position in zip(problem["joints"], problem["start"][7:], strict=True):
    robot.set_joint(str(name), position)
robot.update_kinematics()
solver = placo.KinematicsSolver(robot)
solver.enable_joint_limits(True)
solver.dt = 0.01
links = [str(link) for link in problem["links"]]
tasks = [solver.add_frame_task(link, pose) for link, pose in zip(links, problem["poses"][0], strict=True)]
centre_task = solver.add_com_task(problem["centres"][0])
solver.add_regularization_task(1e-5)

seconds = []
for poses, centre in zip(problem["poses"], problem["centres"], strict=True):
    started = time.perf_counter()
    for task, pose in zip(tasks, poses, strict=True):
        task.T_world_frame = pose
    centre_task.target_world = centre
    solver.solve(True)
    robot.update_kinematics()
    seconds.append(time.perf_counter() - started)
miss = max(
    np.linalg.norm(robot.get_T_world_frame(link)[:3, 3] - pose[:3, 3]) for link, pose in zip(links, poses, strict=True)
)
print(json.dumps({"seconds": seconds, "miss": miss}))
