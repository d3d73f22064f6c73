"""The ways in which frames come in and events go out. Each hands messages to a Session, and knows no model."""
