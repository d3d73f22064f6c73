"""What a file leaves unsaid: its clock, its axes, its skeleton and who is who."""
