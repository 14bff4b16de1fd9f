"""What a guard is, and what it reports."""

from typing import NamedTuple, Protocol, TypeVar

Case_contra = TypeVar("Case_contra", contravariant=True)


class Finding(NamedTuple):
    guard: str
    """The kind of difference, such as "negation". It is stored with the prediction, and pages count by it."""
    reason: str
    """A sentence for users, which quotes their text."""


class Guard(Protocol[Case_contra]):
    def __call__(self, case: Case_contra, /) -> Finding | None:
        """Why a person should mark this response, or None to let it pass. A guard never gives a score."""
