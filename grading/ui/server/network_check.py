"""Whether the server may start with the settings that Streamlit has been given."""

import streamlit as st

from grading.ui.server import streamlit_internals
from grading.workflow.access import site_settings
from grading.workflow.access.site_settings import Site


def refusal(site: Site | None, *, launching: bool = False) -> str | None:
    """The reason that the server may not start, or None. `launching` means that Streamlit is not yet serving."""
    if site and st.get_option("server.trustedUserHeaders"):
        return (
            "Second Marker will not start: server.trustedUserHeaders would let a request say who sent it. "
            "Remove that setting."
        )
    if not site and (reach := _how_others_reach_it(launching)):
        return (
            f"Second Marker will not start without sign-in, because {reach}. To work alone, start it with "
            f"`second-marker` and no such setting. To share it, set up sign-in in {site_settings.settings_file()}, "
            "as docs/reference/team.md describes."
        )
    return None


def _how_others_reach_it(launching: bool) -> str | None:
    if not launching and not streamlit_internals.opened_the_port():
        return "another program is serving it, on an address that Second Marker cannot check"
    address = st.get_option("server.address")
    if not site_settings.is_loopback(address):
        return (
            f"server.address makes it listen on {address or 'every address'}, which other computers can reach"
        )
    # To Streamlit, an empty list allows every name.
    names = st.get_option("server.allowedHosts") or ["*"]
    if others := [name for name in names if not site_settings.is_loopback(name.strip().lower())]:
        return f"server.allowedHosts lets other computers reach it, through a proxy, as {', '.join(others)}"
    return None
