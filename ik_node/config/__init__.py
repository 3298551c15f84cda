"""From what the user asks for to the one profile that every stage reads."""
