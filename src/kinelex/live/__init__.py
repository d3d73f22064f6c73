"""Live frames in, events out: the server, its transports and the studio page."""
