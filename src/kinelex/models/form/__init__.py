"""How a repetition was done, beside the teachers': its extent, its likeness and its joint angles."""
