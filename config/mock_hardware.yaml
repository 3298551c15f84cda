# What mock_hardware.launch.py starts from. No motor is there, so no button need be held.
command: {waive_dead_man: true}
