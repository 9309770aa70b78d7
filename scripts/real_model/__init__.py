"""An opt-in check of the whole product against a small real model."""
