"""Readers that turn each kind of source into rows of named values."""
