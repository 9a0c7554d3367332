"""From a source to its profile, and from there to a verdict."""
