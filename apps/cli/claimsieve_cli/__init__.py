"""The claimsieve command."""
