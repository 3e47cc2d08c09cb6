"""Scores the exported model and decides whether it may replace the served one."""

from pixelgate.components.artifacts.declaration import Step

STEP = Step("Evaluator", {"evaluation": "ModelEvaluation", "blessing": "ModelBlessing"})
