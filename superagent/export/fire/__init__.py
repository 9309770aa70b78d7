"""`ih fire`: runs the exported hooks on another agent's payload, and answers in its terms."""
