"""Stats-Calculus descriptors, a codebook and a discrete HMM for each action (Behnam, algorithms 1 and 2)."""
