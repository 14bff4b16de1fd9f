"""Adapting an encoder to teaching material, as DAPT does."""
