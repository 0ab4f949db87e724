"""Architectures, and the model class that holds one."""
