"""Dynamic providers, for what pulumi-oci has no resource for.

Users' state holds these classes' dotted names, so they can never move or be renamed.
"""
