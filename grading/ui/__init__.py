"""The dashboard. Only this package, app.py and pages/ import Streamlit."""
