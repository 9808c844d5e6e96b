-- The copilot's threads, what it has spent, and its runs.

-- A deleted thread keeps an empty row, so that its id is never used again.
CREATE TABLE threads (
    key TEXT PRIMARY KEY,
    person_id TEXT NOT NULL REFERENCES people (id) ON DELETE CASCADE,
    id TEXT NOT NULL,
    title TEXT NOT NULL,
    lowercase_title TEXT NOT NULL,
    mode TEXT,
    memory TEXT NOT NULL,
    message_count BIGINT NOT NULL,
    question TEXT,
    writing BOOLEAN NOT NULL,
    deleted BOOLEAN NOT NULL,
    revision TEXT NOT NULL,
    created_at BIGINT NOT NULL,
    updated_at BIGINT NOT NULL,
    UNIQUE (person_id, id)
);
CREATE INDEX threads_by_activity ON threads (person_id, revision);

-- The body comes last, so that reading recaps does not page through it.
CREATE TABLE messages (
    key TEXT PRIMARY KEY,
    thread_key TEXT NOT NULL REFERENCES threads (key) ON DELETE CASCADE,
    position BIGINT NOT NULL,
    from_person BOOLEAN NOT NULL,
    frames TEXT NOT NULL,
    recap TEXT NOT NULL,
    body TEXT NOT NULL,
    UNIQUE (thread_key, position)
);

CREATE TABLE spending (
    key TEXT PRIMARY KEY,
    tokens BIGINT NOT NULL
);

CREATE TABLE runs (
    id TEXT PRIMARY KEY,
    person_id TEXT NOT NULL REFERENCES people (id) ON DELETE CASCADE,
    thread_id TEXT,
    schedule_id TEXT,
    plan TEXT NOT NULL,
    status TEXT NOT NULL,
    note TEXT,
    answer TEXT,
    created_at BIGINT NOT NULL,
    progress TEXT
);
CREATE INDEX runs_of_person ON runs (person_id, id);
CREATE INDEX runs_by_status ON runs (status, schedule_id);

CREATE TABLE schedules (
    id TEXT PRIMARY KEY,
    person_id TEXT NOT NULL REFERENCES people (id) ON DELETE CASCADE,
    plan TEXT NOT NULL,
    cron TEXT NOT NULL,
    time_zone TEXT NOT NULL,
    due_at BIGINT NOT NULL
);
CREATE INDEX schedules_of_person ON schedules (person_id, id);
CREATE INDEX schedules_by_time ON schedules (due_at);
