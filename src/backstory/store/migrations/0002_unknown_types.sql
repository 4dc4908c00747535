-- How many records of each type a log's reader did not know, as a JSON object.
ALTER TABLE sources ADD COLUMN unknown_types TEXT;
