"""One least-squares problem over all frames of a clip. Each term is arrays over the frames."""
