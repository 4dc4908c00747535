"""Checking, copying and rebuilding the database."""
