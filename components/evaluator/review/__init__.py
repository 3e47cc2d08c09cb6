"""Checks what has changed in the data since the served version, before anything is trained."""

from pixelgate.components.artifacts.declaration import Step

STEP = Step("Reviewer", {"review": "ExampleAnomalies"})
