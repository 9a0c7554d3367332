"""Iceberg and Delta tables. Their folders also hold deleted rows, so only their metadata tells the files."""
