"""The status record, its transitions, and what follows from it. Nothing here reads a clock or a file."""
