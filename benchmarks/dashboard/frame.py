"""A Streamlit script: the dashboard's frame and menu around a page with only a title."""

import gc

import streamlit as st

from grading.ui.common import layout, navigation
from grading.ui.common.deck import outbox


def only_a_title() -> None:
    st.title("Only a title")


gc.freeze()
layout.set_up()
menu = [
    st.Page(only_a_title, title=page.title, icon=f":material/{page.icon}:", url_path=page.title)
    for page in navigation.visible()
    if page.in_menu
]
page = st.navigation(menu, position="top")
with outbox.saved_first():
    page.run()
