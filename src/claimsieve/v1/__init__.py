"""Stubs generated from proto/claimsieve/v1 by make stubs."""
