"""What a commanded robot really does with its targets: the estimate, the causes of a miss, and goals."""
