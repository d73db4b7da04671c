"""Trains a team's own classifiers: cross-validates several methods, and keeps the best."""
