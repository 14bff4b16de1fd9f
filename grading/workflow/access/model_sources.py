"""Which encoders and teaching files a person may have the server read or fetch."""

from collections.abc import Iterable
from pathlib import Path

from grading.common import paths
from grading.common.errors import UserError
from grading.scorers import small_encoder
from grading.training.adaptation.record import saved_adaptations
from grading.training.encoders.catalogue import SUGGESTED
from grading.workflow.access import rights


def check(encoder: str | None, teaching_files: Iterable[str] = ()) -> None:
    """Anyone but a site administrator is kept to the encoders that the page lists, and to uploaded text."""
    if rights.runs_site():
        return
    listed = {*SUGGESTED, small_encoder(), *(str(saved.folder) for saved in saved_adaptations())}
    if encoder and encoder not in listed:
        raise UserError(
            "Only a site administrator can use an encoder that is not in the list, since the server would read "
            "a folder or download it. Train with a listed encoder, or ask whoever runs Second Marker here."
        )
    uploads = paths.folder("teaching").resolve()
    if not all(Path(file).resolve().is_relative_to(uploads) for file in teaching_files):
        raise UserError(
            "Only a site administrator can use teaching material from the server's own folders. Upload the files."
        )
