"""Many runs: comparisons, their statistics, and what is saved of them."""
