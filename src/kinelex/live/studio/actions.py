"""An action as a whole: its settings, its name, and deleting all its examples."""

from kinelex.core.errors import KinelexError
from kinelex.core.event import is_action
from kinelex.io.labels import Mark
from kinelex.live.studio.inventory import Inventory
from kinelex.live.studio.label_store import LabelStore, by_file, shown_labels
from kinelex.live.studio.trash import Trash
from kinelex.project.choices import CHOICES_FILE, checked_choice, read_choices, write_choices
from kinelex.project.takes import is_take


class Actions:
    """What can be done to all the examples of a label at once.

    Parameters
    ----------
    files : Inventory
    labels : LabelStore
    trash : Trash

    Attributes
    ----------
    settings : dict of dict
        For "kinds" and for "sensitivity", as the detector calls them: the value that the user chose, by label.
    """

    def __init__(self, files: Inventory, labels: LabelStore, trash: Trash) -> None:
        self._files = files
        self._labels = labels
        self._trash = trash
        self.settings = read_choices(files.path(CHOICES_FILE))

    def choose(self, label: str, setting: str, value: object) -> None:
        """Set an action's kind or sensitivity. None leaves it to training."""
        values = {other: own for other, own in self.settings[setting].items() if other != label}
        if value is not None:
            values[label] = checked_choice(setting, value)
        settings = self.settings | {setting: values}
        if settings != self.settings:
            write_choices(self._files.path(CHOICES_FILE), settings)
            self.settings = settings

    def rename(self, old: str, new: str) -> None:
        """Relabel every example. If `new` is an action already, the two become one, with its settings."""
        self._check_editable(old)
        others = [mark for mark in self._labels.marks() if mark.label != old]
        is_merger = new in shown_labels(others)
        if not is_merger:
            self._labels.check_spelling([new], others)
        with self._labels.editing() as editor:
            for row in [row for row, mark in editor.marks.items() if mark.label == old]:
                editor.relabel(row, new)
        self._trash.rename(old, new)
        for setting, values in self.settings.items():
            self.choose(old, setting, None)
            if not is_merger:
                self.choose(new, setting, values.get(old))

    def delete(self, label: str) -> None:
        """Move every example to the trash. The studio's takes of nothing else go too, and no other recording does."""
        self._check_editable(label)
        actions = by_file(mark for mark in self._labels.editable() if is_action(mark.label))
        emptied = {file for file, own in actions.items() if set(shown_labels(own)) == {label}}
        for file in sorted(emptied):
            if is_take(self._files.path(file)):
                self._trash.delete_take(file)

        def is_about_it(mark: Mark) -> bool:
            return mark.label == label or mark.file in emptied

        if any(map(is_about_it, self._labels.editable())):
            self._trash.delete_rows(is_about_it)

    def _check_editable(self, label: str) -> None:
        if source := next((mark.place for mark in self._labels.imported() if mark.label == label), None):
            raise KinelexError(f"{label!r} is in {source}, which the studio only reads. Change it there.")
        if label not in shown_labels(self._labels.editable()):
            raise KinelexError(f"There is no action {label!r:.80}.")
