-- FTS5 writes a segment for each MiB of new words, and merges them later. This has a whole transaction of a
-- first sync make one segment.
INSERT INTO step_words (step_words, rank) VALUES ('hashsize', 16777216);
