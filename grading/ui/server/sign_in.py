"""Signing in and out, through Streamlit's OpenID Connect."""

from collections.abc import Mapping
from typing import Any

import streamlit as st

from grading.ui.common import text
from grading.ui.server import streamlit_internals
from grading.workflow.access.rights import Person
from grading.workflow.access.site_settings import Site

_VERIFIED = ("email_verified", "xms_edov")
"""The standard's claim, and the one that Microsoft Entra ID sends in its place."""


def person_of(claims: Mapping[str, Any], site: Site) -> Person | None:
    """Some providers let an account name any address, so only one that the provider has checked counts."""
    address = claims.get("email")
    verdict = next((claims[name] for name in _VERIFIED if name in claims), None)
    if not (claims.get("is_logged_in") is True and isinstance(address, str) and verdict in (True, "true")):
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
    if st.user.get("is_logged_in"):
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

    return st.Page(show, title="Sign out", icon=":material/logout:", url_path="sign-out")
