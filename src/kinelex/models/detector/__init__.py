"""The default detector: a recurrent network names phases, a search offers actions, and the recogniser checks them."""
