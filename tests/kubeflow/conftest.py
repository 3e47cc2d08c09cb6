import os

import kfp
import pytest


@pytest.fixture(autouse=True)
def no_surroundings(monkeypatch, tmp_path):
    """Whatever cluster or credentials this machine has, the tests do not find them."""
    for name in list(os.environ):
        if name.startswith(("KUBE", "KF_", "KFP_", "PIXELGATE_")):
            monkeypatch.delenv(name)
    monkeypatch.setattr(kfp.Client, "_LOCAL_KFP_CONTEXT", str(tmp_path / "context.json"))
