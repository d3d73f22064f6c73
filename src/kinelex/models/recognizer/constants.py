"""The numbers with which the recogniser is trained. Those that it runs with are in `Signature` and `Calibration`."""

# Sizes, in clips.
SIGNATURE_SAMPLE = 64  # from which the signature is learnt
LARGEST_KERNEL = 3200  # a larger set is judged by a sample of half this, and fitted in batches
BATCH = 1024
NOISES = 8
MADE_UP = 300  # movements that stand for all that was not taught

# Whitening.
BACKGROUND_AXES = 64
RARE_VARIANCE = 0.0007  # an axis along which the made-up movements vary less than this is hardly shrunk

# How much the examples can tell.
SCARCE = 4  # examples of each class; up to this many, what is known of movement in general counts in full
AMPLE = 9  # and from this many, the examples speak for themselves
FEWEST_GROUPS = 3  # with fewer, holding one out leaves too little of a class to say how well it is known

# Left and right.
SIDED = 0.3  # the symmetry of a class that keeps its side; it is not 0, since most of the body does the same on both
EITHER_SIDE = 1.0
LEAST_ATTRACTION = 0.25  # the score that two classes, mirrored, must give each other to be a pair
STRANGERS_ATTRACTION = 0.6  # the same if nobody showed both, as one performer may be left-handed
TOLERATED_MISTAKES = 0.1  # that ignoring the side may add to a class
CLEARLY_WORSE = 1.08  # the factor by which it must raise the squared error, for those mistakes to be believed

# Calibration.
USUAL_INVERSE_TEMPERATURE = 12.0  # of the scores alone
STANDING_AMPLITUDE = 0.1  # in mean bones
CLEAR_AMPLITUDE = 0.6  # a clip that moves this much is never too still
USUAL_FAMILIARITY = 0.445  # of a new person's clips, to a model of one teacher
USUAL_SPREAD = 0.12  # and the deviation that is allowed for; they spread more, but then most untaught clips would pass
WIDEST_SPREAD = 0.24  # that held-out people are believed to show
GOOD_AGREEMENT = 0.55  # the likeness of two takes, above which it says no more about other people
LONE_AGREEMENT = 0.35  # what a class with one example is given
BY_AFFINITY = 0.35  # familiarity, for each unit of likeness among the training clips
USUAL_DISTINCTNESS = 0.56  # the length that whitening leaves of a signature
BY_DISTINCTNESS = 0.35  # familiarity, for each unit of that
BEST_FAMILIARITY = 0.85  # the most to expect of new people, however alike the teachers are
STRANGERS_SPREAD = 0.19  # and its standard deviation
UNSEEN_VARIETY = 0.3  # the share of the made-up movements' variance in shape that one teacher's class is given
