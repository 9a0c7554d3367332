"""Telling the outside: alerts, metrics and the log."""
