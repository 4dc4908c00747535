-- The tool call that brought a recall: the tool's name, and the id that the call has once it is archived.
ALTER TABLE recalls ADD COLUMN tool TEXT;
ALTER TABLE recalls ADD COLUMN action TEXT;
