# What pose.launch.py starts from.
node: {posing: true, rate: 60.0}
