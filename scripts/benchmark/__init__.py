"""Measures Superagent beside other agents, in one run, against its speed targets."""
