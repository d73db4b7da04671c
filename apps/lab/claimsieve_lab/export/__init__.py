"""Writes recipes from PyTorch models. Needs the `train` extra."""
