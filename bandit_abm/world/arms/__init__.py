"""The arms: their true means, their rewards, and how the means drift."""
