"""Sign-in and navigation."""

import gc
from contextlib import suppress

import streamlit as st
from starlette.middleware import Middleware

from grading.common.errors import UserError
from grading.ui.common import controls, layout, navigation
from grading.ui.common.deck import outbox
from grading.ui.common.text import errors_shown
from grading.ui.server import request_gate, sign_in
from grading.workflow.access import rights

SITE = request_gate.read_site()
# A full collection of garbage would spend 150 ms on what has been imported.
gc.freeze()


def main() -> None:
    who = rights.person()
    if SITE:
        # An unexpected error's message may quote what this person should not see.
        st.set_option("client.showErrorDetails", "type")
    # Each page meets a fault of the database for itself, and Office must open to restore a backup.
    with suppress(UserError):
        layout.set_up()
    with errors_shown():
        if SITE and not who:
            # No page runs. They are named so that a link to one is not "not found".
            st.navigation([each.page() for each in navigation.ALL], position="hidden")
            sign_in.show_sign_in()
            return
        pages = [each.page() for each in navigation.visible()]
        page = st.navigation([*pages, sign_in.sign_out_page(who)] if who else pages, position="top")
        with outbox.saved_first(), controls.version_noted(), errors_shown():
            page.run()


# Without st.App, a deep link on a fresh server would run a file in pages/ and skip main.
app = st.App(
    main,
    secrets={"auth": SITE.auth} if SITE else None,
    middleware=[Middleware(request_gate.RequestGate, SITE)],
)
