"""The seven Stats-Calculus pose descriptors (Behnam, section 5), and their projection (section 6)."""
