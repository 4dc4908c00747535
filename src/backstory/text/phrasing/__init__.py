"""Recognising rules and corrections in what a person typed."""
