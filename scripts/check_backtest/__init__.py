"""Checks `ih backtest` against transcripts that the real agents write."""
