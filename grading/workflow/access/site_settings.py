"""A shared site's settings: its sign-in provider and its administrators. The single user has none."""

import tomllib
from dataclasses import dataclass, field
from ipaddress import ip_address
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from grading.common import paths
from grading.common.errors import UserError
from grading.workflow.access.rights import open_to_all

_REQUIRED = ("redirect_uri", "cookie_secret", "client_id", "client_secret", "server_metadata_url")
_CALLBACK = "oauth2callback"
_SHORTEST_SECRET = 32


@dataclass(frozen=True)
class Site:
    auth: dict[str, Any] = field(repr=False)
    """Streamlit's own [auth] table."""
    administrators: frozenset[str]

    @property
    def url(self) -> str:
        """Where people open the dashboard."""
        return self.auth["redirect_uri"].removesuffix(_CALLBACK)

    @property
    def host(self) -> str:
        return urlsplit(self.url).hostname or ""


@open_to_all
def settings_file() -> Path:
    """The file lies with the data, so that no way of starting the dashboard finds one without the other."""
    return paths.home() / "secrets.toml"


@open_to_all
def read() -> Site | None:
    """A file that is there but wrong is an error, since it must never mean "no sign-in"."""
    try:
        settings = tomllib.loads(settings_file().read_text(encoding="utf-8-sig"))
    except (FileNotFoundError, NotADirectoryError):
        return None
    except OSError as error:
        raise _fault(f"it cannot be read ({error.strerror}). Let this account read it") from error
    except ValueError as error:
        raise _fault(f"it is not TOML in UTF-8 ({error}). Correct it") from error
    return Site(_auth(settings.get("auth")), _administrators(settings.get("site")))


@open_to_all
def is_loopback(host: str | None) -> bool:
    try:
        return host == "localhost" or ip_address(host or "").is_loopback
    except ValueError:
        return False


def _auth(table: object) -> dict[str, Any]:
    auth = table if isinstance(table, dict) else {}
    if missing := [key for key in _REQUIRED if not (isinstance(auth.get(key), str) and auth[key])]:
        raise _fault(f"[auth] has no {', '.join(missing)}. Add each as text in quotation marks")
    if len(auth["cookie_secret"]) < _SHORTEST_SECRET:
        raise _fault(
            "whoever guessed so short a cookie_secret could sign in as anyone. "
            f"Use {_SHORTEST_SECRET} or more random characters"
        )
    for key in ("redirect_uri", "server_metadata_url"):
        if not _is_private(auth[key]):
            raise _fault(f"{key} must be a whole address that starts with https://. Correct it")
    if not auth["redirect_uri"].endswith(f"/{_CALLBACK}"):
        raise _fault(f"redirect_uri must end with /{_CALLBACK}. Correct it, here and at your provider")
    return auth


def _is_private(url: str) -> bool:
    try:
        parts = urlsplit(url)
    except ValueError:
        return False
    is_local = parts.scheme == "http" and is_loopback(parts.hostname)
    return is_local or (parts.scheme == "https" and bool(parts.hostname))


def _administrators(table: object) -> frozenset[str]:
    listed = table.get("administrators") if isinstance(table, dict) else None
    if not (listed and isinstance(listed, list) and all(isinstance(a, str) and "@" in a for a in listed)):
        raise _fault('nobody could run the site. Under [site], add administrators = ["you@example.org"]')
    return frozenset(address.strip().lower() for address in listed)


def _fault(problem: str) -> UserError:
    return UserError(f"In {settings_file()}, {problem}, and start Second Marker again.")
