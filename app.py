"""Navigation."""

import streamlit as st

from grading.ui import layout, places
from grading.ui.text import errors_shown


def main() -> None:
    layout.set_up()
    page = st.navigation([place.page() for place in places.ALL], position="top")
    with errors_shown():
        page.run()


# Without st.App, a deep link on a fresh server would run a file in pages/ and skip main.
app = st.App(main)
