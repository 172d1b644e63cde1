"""The navigation feature."""

from stepframe.engine.features.feature import newer_built_in

navigation = newer_built_in("navigation")
