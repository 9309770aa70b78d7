"""Which tool calls run, ask first or are denied."""
