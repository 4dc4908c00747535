-- The editor's globalStorage/state.vscdb.
CREATE TABLE ItemTable (key TEXT UNIQUE ON CONFLICT REPLACE, value BLOB);
CREATE TABLE cursorDiskKV (key TEXT UNIQUE ON CONFLICT REPLACE, value BLOB);
CREATE TABLE composerHeaders (composerId TEXT PRIMARY KEY, value TEXT);
INSERT INTO ItemTable VALUES ('cursorAuth/accessToken', 'plum-orchard-sign-in');
INSERT INTO composerHeaders VALUES
('c3', '{"subagentInfo":{"parentComposerId":"c1"},"workspaceIdentifier":{"uri":{"fsPath":"/srv/shop"}}}');
INSERT INTO cursorDiskKV VALUES
('composerData:c1', '{"composerId":"c1","name":"Slow export","createdAt":1790000000000,"workspaceIdentifier":{"uri":{"fsPath":"/srv/shop"}},"generatingBubbleIds":[],"fullConversationHeadersOnly":[{"bubbleId":"b1"},{"bubbleId":"b2"},{"bubbleId":"b3"},{"bubbleId":"b4"},{"bubbleId":"b5"},{"bubbleId":"b6"}]}'),
('bubbleId:c1:b6', '{"bubbleId":"b6","type":1,"text":"The background task finished.","isSimulatedMsg":true}'),
('bubbleId:c1:b5', CAST('{"bubbleId":"b5","type":2,"text":"","rawText":"It queries once per row.","timestamp":1790000009000}' AS BLOB)),
('bubbleId:c1:b1', '{"bubbleId":"b1","type":1,"text":"Why is the CSV export slow?","createdAt":"2026-09-21T14:13:20Z"}'),
('bubbleId:c1:b2', '{"bubbleId":"b2","type":2,"text":"","toolFormerData":{"name":"run_terminal_cmd","rawArgs":"{\"command\":\"make bench\"}","status":"completed","result":"{\"output\":\"make: no such target\",\"exitCodeV2\":2}"}}'),
('bubbleId:c1:b3', '{"bubbleId":"b3","type":2,"text":"","toolFormerData":{"name":"read_file_v2","params":"{\"targetFile\":\"/srv/shop/export.py\"}","status":"completed","result":"{\"contents\":\"tool output\"}"}}'),
('bubbleId:c1:b4', '{"bubbleId":"b4","type":2,"toolFormerData":{"name":"mcp-user-backstory-search","rawArgs":"{\"query\":\"export\"}","status":"completed","result":"{\"result\":\"<backstory>Backstory recall rcl_0123456789ab. Notes\\n- Saved words\\n</backstory>\"}"}}'),
('bubbleId:c1:stray', '{"bubbleId":"stray","type":2,"text":"Not in the list of headers."}'),
('composerData:c2', '{"composerId":"c2","createdAt":1750000000000,"conversation":[{"bubbleId":"b1","type":1,"text":"Rename the cart","workspaceUris":["vscode-remote://ssh-remote%2Bbox/srv/old%20shop"]},{"bubbleId":"b2","type":2,"text":"It is a basket now."}]}'),
('composerData:c3', '{"composerId":"c3","fullConversationHeadersOnly":[{"bubbleId":"b1","type":1}]}'),
('bubbleId:c3:b1', '{"bubbleId":"b1","type":1,"text":"Count the queries"}'),
('composerData:draft', '{"composerId":"draft","fullConversationHeadersOnly":[]}'),
('composerData:deleted', NULL);
