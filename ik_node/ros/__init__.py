"""ROS 2 nodes and message conversion. Nothing else imports rclpy."""
