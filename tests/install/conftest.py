from tests.support.workbench import app, ih

__all__ = ["app", "ih"]
