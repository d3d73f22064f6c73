"""Editing a user's label table in place, so that every byte but those of the edited cells stays."""

from kinelex.io.labels.editing.editor import LabelEditor, RemovedRow

__all__ = ["LabelEditor", "RemovedRow"]
