-- Plain SQL that SQLite and PostgreSQL both accept. Times are milliseconds since 1970; JSON is text.

CREATE TABLE organisations (
    id TEXT PRIMARY KEY,
    name TEXT NOT NULL UNIQUE,
    created_at BIGINT NOT NULL
);

CREATE TABLE people (
    id TEXT PRIMARY KEY,
    org_id TEXT NOT NULL REFERENCES organisations (id),
    email TEXT NOT NULL UNIQUE,
    role TEXT NOT NULL,
    password_hash TEXT,
    removed BOOLEAN NOT NULL,
    created_at BIGINT NOT NULL
);

CREATE TABLE oauth_clients (
    id TEXT PRIMARY KEY,
    name TEXT NOT NULL,
    redirect_uris TEXT NOT NULL,
    used BOOLEAN NOT NULL,
    created_at BIGINT NOT NULL
);

CREATE TABLE grants (
    id TEXT PRIMARY KEY,
    person_id TEXT NOT NULL REFERENCES people (id),
    client_id TEXT NOT NULL REFERENCES oauth_clients (id),
    read_only BOOLEAN NOT NULL,
    redirect_uri TEXT NOT NULL,
    code_challenge TEXT NOT NULL,
    created_at BIGINT NOT NULL,
    refreshed_at BIGINT,
    expires_at BIGINT NOT NULL
);
CREATE INDEX grants_of_person ON grants (person_id, id);
CREATE INDEX grants_of_client ON grants (client_id);
CREATE INDEX grants_by_expiry ON grants (expires_at);

CREATE TABLE credentials (
    id TEXT PRIMARY KEY,
    person_id TEXT NOT NULL REFERENCES people (id),
    grant_id TEXT REFERENCES grants (id) ON DELETE CASCADE,
    kind TEXT NOT NULL,
    name TEXT NOT NULL,
    secret_hash TEXT NOT NULL UNIQUE,
    read_only BOOLEAN NOT NULL,
    successor_salt TEXT,
    created_at BIGINT NOT NULL,
    used_at BIGINT,
    expires_at BIGINT
);
CREATE INDEX credentials_of_person ON credentials (person_id, kind, id);
CREATE INDEX credentials_of_grant ON credentials (grant_id);
CREATE INDEX credentials_by_expiry ON credentials (expires_at);

CREATE TABLE devices (
    id TEXT PRIMARY KEY,
    org_id TEXT NOT NULL REFERENCES organisations (id),
    kind TEXT NOT NULL,
    name TEXT NOT NULL,
    hardware_id TEXT UNIQUE,
    owner_id TEXT REFERENCES people (id),
    shared BOOLEAN NOT NULL,
    reserved_for TEXT NOT NULL,
    scripts BOOLEAN NOT NULL,
    temporary BOOLEAN NOT NULL,
    fence BIGINT NOT NULL,
    created_at BIGINT NOT NULL
);
CREATE INDEX devices_of_org ON devices (org_id);

-- A lease outlives its device, so that an old handle still gets the right answer.
CREATE TABLE leases (
    handle TEXT PRIMARY KEY,
    device_id TEXT NOT NULL,
    person_id TEXT NOT NULL,
    holder_id TEXT,
    state TEXT NOT NULL,
    fence BIGINT NOT NULL,
    ttl_ms BIGINT,
    expires_at BIGINT,
    allowances TEXT NOT NULL,
    repeat_of TEXT
);
CREATE UNIQUE INDEX one_lease_per_device ON leases (device_id) WHERE state <> 'ended';

CREATE TABLE receipts (
    id TEXT PRIMARY KEY,
    org_id TEXT NOT NULL,
    person_id TEXT NOT NULL,
    device_id TEXT,
    thread_id TEXT,
    private BOOLEAN NOT NULL,
    via TEXT NOT NULL,
    approved_for TEXT,
    tool TEXT NOT NULL,
    arguments TEXT NOT NULL,
    fingerprint TEXT NOT NULL,
    idempotency_key TEXT,
    effect TEXT NOT NULL,
    fault TEXT,
    result TEXT,
    started_at BIGINT NOT NULL,
    finished_at BIGINT
);
CREATE INDEX receipts_of_org ON receipts (org_id, id);
CREATE INDEX receipts_of_device ON receipts (device_id, id);
CREATE UNIQUE INDEX receipts_by_key ON receipts (person_id, idempotency_key) WHERE idempotency_key IS NOT NULL;

CREATE TABLE frames (
    id TEXT PRIMARY KEY,
    person_id TEXT NOT NULL,
    media_type TEXT NOT NULL,
    created_at BIGINT NOT NULL
);

CREATE TABLE artifacts (
    id TEXT PRIMARY KEY,
    org_id TEXT NOT NULL,
    person_id TEXT NOT NULL,
    device_id TEXT,
    name TEXT NOT NULL,
    media_type TEXT NOT NULL,
    bytes BIGINT NOT NULL,
    created_at BIGINT NOT NULL
);
CREATE INDEX artifacts_of_person ON artifacts (person_id, id);
CREATE INDEX artifact_sizes ON artifacts (org_id, bytes);

CREATE TABLE jobs (
    id TEXT PRIMARY KEY,
    org_id TEXT NOT NULL,
    person_id TEXT NOT NULL,
    device_id TEXT NOT NULL,
    kind TEXT NOT NULL,
    name TEXT NOT NULL,
    status TEXT NOT NULL,
    artifact_id TEXT,
    fault TEXT,
    created_at BIGINT NOT NULL
);
CREATE INDEX jobs_of_person ON jobs (person_id, id);
CREATE INDEX jobs_by_status ON jobs (status, org_id);
