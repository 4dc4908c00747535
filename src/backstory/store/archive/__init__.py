"""The tables of sessions and their steps, and the word index over them."""
