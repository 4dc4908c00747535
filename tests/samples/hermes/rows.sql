-- A session, its continuation after a compaction and a sub-agent, for the fuzzer to start from.
INSERT INTO sessions VALUES
('s1', 'cli', NULL, NULL, '{}', NULL, 1790000000, 'compression', '/srv/shop', 'main', 'Slow export'),
('s2', 'telegram', '42', 'dm', NULL, 's1', 1790000100, NULL, NULL, NULL, NULL),
('s3', 'subagent', NULL, NULL, '{"_delegate_from": "s2"}', 's2', 1790000200, NULL, NULL, NULL, NULL);
INSERT INTO messages (session_id, role, content, tool_call_id, tool_calls, timestamp, api_content) VALUES
('s1', 'user', 'Why so slow?', NULL, NULL, 1790000001, 'Why so slow? <backstory>Backstory recall rcl_0123456789ab.</backstory>'),
('s1', 'assistant', NULL, NULL, '[{"id": "c", "function": {"name": "terminal", "arguments": "{\"command\": \"make\"}"}}]', 1790000002, NULL),
('s1', 'tool', '{"output": "no such target", "exit_code": 2}', 'c', NULL, 1790000003, NULL),
('s2', 'user', '[CONTEXT COMPACTION — REFERENCE ONLY] A digest', NULL, NULL, 1790000101, NULL),
('s2', 'user', char(0) || 'json:[{"type": "text", "text": "See this"}]', NULL, NULL, 1790000102, NULL),
('s3', 'assistant', 'One query per row', NULL, NULL, 1790000201, NULL);
