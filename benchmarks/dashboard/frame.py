"""A Streamlit script: the dashboard's frame and menu around a page with only a title."""

import gc

import streamlit as st

from grading.ui.common import layout, navigation


def only_a_title() -> None:
    st.title("Only a title")


gc.freeze()
layout.set_up()
menu = [
    st.Page(only_a_title, title=place.title, icon=f":material/{place.icon}:", url_path=place.title)
    for place in navigation.visible()
    if place.in_menu
]
st.navigation(menu, position="top").run()
