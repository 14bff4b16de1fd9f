"""Who has signed in, and the pages for signing in and out."""

from collections import deque
from collections.abc import Mapping
from typing import Any

import streamlit as st

from grading.ui.common import text
from grading.ui.server import streamlit_internals
from grading.workflow.access.rights import Person
from grading.workflow.access.site_settings import Site

SIGN_OUT_PATH = "sign-out"
_VERIFIED = ("email_verified", "xms_edov")
"""The standard's claim, and the one that Microsoft Entra ID sends in its place."""
_GOOGLE = ("https://accounts.google.com", "accounts.google.com")
_ended: deque[str] = deque(maxlen=1000)
"""The latest sign-ins to end. An open tab keeps the claims that it started with, whatever became of the cookie."""


def end(claims: Mapping[str, Any]) -> None:
    """From now on these claims name nobody. The same person's sign-ins in other browsers go on."""
    if _is_current(claims):
        _ended.append(_identifier(claims))


def verdicts(claims: Mapping[str, Any]) -> list[bool]:
    """What each claim about it says of whether the address is verified. Some providers write a boolean as text."""
    return [str(claims[name]).lower() in ("true", "1") for name in _VERIFIED if name in claims]


def person_of(claims: Mapping[str, Any], site: Site) -> Person | None:
    """Some providers let an account name any address, so only one that the provider has checked counts."""
    address = claims.get("email")
    if not (_is_current(claims) and isinstance(address, str) and set(verdicts(claims)) == {True}):
        return None
    # A private Google account stays "verified" after its address, such as a former employer's, has changed hands.
    if claims.get("iss") in _GOOGLE and not (claims.get("hd") or address.lower().endswith("@gmail.com")):
        return None
    # lower() would turn the Kelvin sign into k, and so one person's address into another's.
    if "\N{KELVIN SIGN}" in address or "@" not in address:
        return None
    address = address.lower()
    return Person(address, str(claims.get("name") or address), address in site.administrators)


def person_here(site: Site) -> Person | None:
    return person_of(st.user.to_dict(), site) if streamlit_internals.is_drawing_a_page() else None


def show_sign_in() -> None:
    st.title("Second Marker", anchor=False)
    if _is_current(st.user.to_dict()):
        text.notice(
            "error",
            "Your sign-in service did not confirm your email address, so Second Marker cannot tell who you are. "
            "Confirm the address there and sign in again, or ask whoever runs Second Marker here.",
        )
        st.button("Sign out", on_click=st.logout, icon=":material/logout:")
    else:
        st.write("Exam answers are confidential. Sign in with your organisation's account.")
        st.button("Sign in", on_click=st.login, type="primary", icon=":material/login:")


def sign_out_page(who: Person) -> Any:
    def show() -> None:
        st.title("Sign out", anchor=False)
        text.heading(who.name)
        text.quiet(f"You are signed in as {who.address}. Your marks are saved already.")
        st.button("Sign out", on_click=st.logout, type="primary", icon=":material/logout:")

    return st.Page(show, title="Sign out", icon=":material/logout:", url_path=SIGN_OUT_PATH)


def _is_current(claims: Mapping[str, Any]) -> bool:
    return claims.get("is_logged_in") is True and _identifier(claims) not in _ended


def _identifier(claims: Mapping[str, Any]) -> str:
    """The nonce is drawn afresh for each sign-in."""
    return repr([claims.get(name) for name in ("sub", "nonce", "iat")])
