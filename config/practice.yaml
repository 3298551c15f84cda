# What practice.launch.py and `ik-node practice` add to manipulate.yaml.
simulation: {table: true, camera: head}
episodes: {task: Put the red cube on the green mat.}
