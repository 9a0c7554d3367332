"""The one place that talks to OCI and builds AWS clients."""
