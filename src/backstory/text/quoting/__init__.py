"""Judging whether a quotation is the user's own, and whether it supports a text."""
