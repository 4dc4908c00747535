"""An editor for each configuration format, which changes one value and keeps the rest of the text."""
