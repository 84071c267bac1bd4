"""From a recorded history: fit rules to its choices, evaluate rules on it, and allocate the next pulls."""
