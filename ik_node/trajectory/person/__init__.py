"""What a whole capture shows: the person, what they rest on and hold, and when they are in the air."""
