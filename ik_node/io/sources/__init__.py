"""Where tracker frames come from, without ROS."""
