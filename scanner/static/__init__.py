"""Reads a release's artifact without running any of it."""

from scanner.static.collector import ArtifactReading, analyse_artifact

__all__ = ["ArtifactReading", "analyse_artifact"]
