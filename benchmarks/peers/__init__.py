"""What `nli_zoo` is timed against."""
