"""What the page draws, as ECharts options and plain data."""
