"""The speed patches, by Go module."""

PATCHES = {}
