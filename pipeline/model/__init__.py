"""Plain data: a map as it comes in, and what the analysis finds."""
