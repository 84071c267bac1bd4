"""The controls of the set-up, and how what is typed or uploaded in them is read."""
