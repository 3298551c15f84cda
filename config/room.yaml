# What `walk:=true` and `--walk` add to practice.yaml.
simulation: {room: true}
balance: {steps: true}
episodes: {task: Put the box on the low table.}
