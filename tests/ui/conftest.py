import pytest
from streamlit.components.v2.component_manager import BidiComponentManager


@pytest.fixture(autouse=True)
def _no_search_for_components(monkeypatch):
    """Each `AppTest` would search all installed packages for components, which takes four fifths of its time."""
    monkeypatch.setattr(BidiComponentManager, "discover_and_register_components", lambda *_, **__: None)
