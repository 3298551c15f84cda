# What manipulate.launch.py starts from. Your params_file and its arguments override these.
profile: robot
source: {name: webxr}
controls: {enabled: true}
command: {message: joint_state}
balance: {steps: false}
episodes: {folder: episodes}
simulation: {engage: false}  # the operator does
model:
  xacro: {hands: "true"}  # for the bundled robot
