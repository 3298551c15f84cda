# What manipulate.launch.py adds for hardware:=unitree.
command:
  joints: [arms]  # the waist is held, as Unitree's controller does not expect it to move
