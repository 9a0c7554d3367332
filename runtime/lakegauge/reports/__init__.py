"""Profiles and verdicts as people and build servers read them."""
