"""Naming clips by their Distribution of Action Movements, with ProbSOM (Ronchetti et al.)."""
