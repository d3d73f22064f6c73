"""The numbers with which the Stats-Calculus models are trained. Those that they run with are fields of each model.

Distances are in bone lengths or radians, and those between sets of signals are root mean squares.
"""

# The codebook.
PROJECTION_FRAMES = 12_000  # from which the projection is learnt, at most
PROJECTION_NUMBERS = 2**25  # and their features in all
PHASES = 3  # parts of an action whose frames the discriminant treats as alike

# The HMMs.
PRIOR = 1.0  # frames' worth of count that each state spreads over all symbols, so that none is impossible
TOLERANCE = 1e-3  # the gain in log-likelihood for each frame at which Baum-Welch stops
SHARING_DECAY = 1.5  # a symbol's neighbour gets a share of its rank to minus this power
FRAMES_PER_STATE = 2.5  # a path spends a frame in every state, so an action can be this much faster than was taught

# The background.
IDLE_STATES = 6
SWITCH = 0.1  # the chance that it changes between idling and other movement
MOST_SHARE = 0.1  # of one action in its other movement, or an action taught alone could never win
RESTING_EXAMPLES = 300  # whose first and last poses it learns
RESTING_FRAMES = 4
TREMORS = (0.0, 0.003, 0.01, 0.03)  # of a still body

# The ranges of taught movement.
TRACKING_NOISE = 0.15  # how far a signal of a still body may wander
POSE_SPREAD = 0.3  # between two people who take the same pose
REACH_SHARE = 0.4  # of the smallest example's travel, which a movement needs
FOLDS = 5
