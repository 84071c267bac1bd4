"""From what the blocks of runs add up to a job's outcome."""
