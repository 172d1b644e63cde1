"""The scripts feature."""

from stepframe.engine.features.feature import newer_built_in

scripts = newer_built_in("scripts")
