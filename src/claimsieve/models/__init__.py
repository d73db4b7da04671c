"""Recipes, their preparation, and running the prepared models."""
