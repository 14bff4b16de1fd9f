"""Streamlit gives a file to anyone who has its address, so this remembers to whom each address was sent."""

from collections import OrderedDict
from collections.abc import Mapping

from grading.workflow.access.rights import Person, Role

MOST_KEPT = 1000
"""A browser fetches a file as soon as it has the address, so older offers can be forgotten."""


class DownloadOffers:
    """Each offer lasts while the person keeps all the roles that they had, since any one may have allowed it."""

    def __init__(self) -> None:
        self._roles_then: OrderedDict[tuple[Person, str], Mapping[int, Role]] = OrderedDict()

    def note(self, who: Person, file: str, roles: Mapping[int, Role]) -> None:
        self._roles_then[who, file] = roles
        self._roles_then.move_to_end((who, file))
        if len(self._roles_then) > MOST_KEPT:
            self._roles_then.popitem(last=False)

    def allow(self, who: Person, file: str, roles: Mapping[int, Role]) -> bool:
        then = self._roles_then.get((who, file))
        return then is not None and then.items() <= roles.items()
