# What hardware:=twist2 and `ik-node twist2` add to manipulate.yaml.
profile: policy
command: {message: twist2}
