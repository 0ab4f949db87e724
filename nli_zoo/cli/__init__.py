"""Command-line handling, and nothing else."""
