"""What is built on terms for other languages than English: the words of the indexes, and earlier terms."""
