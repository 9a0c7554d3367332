"""The scan measurer: it answers needs, and makes the profile, in one pass over Arrow batches."""
