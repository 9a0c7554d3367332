"""DBMS_DCAT for the ADW stand-in, over the AWS stand-in's Glue and S3."""

from lakegauge_sandbox.dcat.package import DbmsDcat

__all__ = ["DbmsDcat"]
