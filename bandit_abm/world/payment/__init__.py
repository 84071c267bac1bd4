"""What a step's pulls pay, and how far each was from the best."""
