"""Fits LoRA adapters and writes them as recipes. Needs the `train` extra."""
