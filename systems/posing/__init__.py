"""The posing feature."""

from stepframe.engine.features.feature import newer_built_in

posing = newer_built_in("posing")
