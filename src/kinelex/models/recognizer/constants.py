"""The numbers with which the recogniser is trained. Those that it runs with are in `Signature` and `Calibration`."""

# Sizes, in clips.
SIGNATURE_SAMPLE = 64  # from which the signature is learnt
LARGEST_KERNEL = 3200  # a larger set is judged by a sample of half this, and fitted in batches
BATCH = 1024
SMALL_KERNEL = 1000  # below this, BLAS's threads cost more than they save
VARIED_COPIES = 40  # made up in place of held-out clips
NOISES = 8

FEWEST_GROUPS = 3  # with fewer, holding one out leaves too little of a class to say how well it is known

# Left and right.
SIDED = 0.3  # the symmetry of a class that keeps its side; it is not 0, since most of the body does the same on both
EITHER_SIDE = 1.0
LEAST_ATTRACTION = 0.25  # the score that two classes, mirrored, must give each other to be a pair
TOLERATED_MISTAKES = 0.1  # that ignoring the side may add to a class
CLEARLY_WORSE = 1.08  # the factor by which it must raise the squared error, for those mistakes to be believed

# Calibration.
USUAL_INVERSE_TEMPERATURE = 12
MOST_FROM_COPIES = 11.0  # inverse temperature; made-up copies are named rightly far more often than a stranger's clips
STANDING_AMPLITUDE = 0.1  # in mean bones
STRANGERS_LEEWAY = 0.2  # see `CalibrationSet`
OWN_LEEWAY = 0.38  # other takes by the same person say little of how new people will differ
