"""What is measured: how a measure is declared, ours, and their values in the Mesa model."""
