"""The `links` view: which trace wrote the payload that another one read.

A write and a read meet on a key, made of a place and a phrase of four words. Each read takes only the latest write
under each of a few keys, so the work is linear even when every trace writes the same payload to the same file.
"""

# All that the view needs of a finding.
COLUMNS = ("finding_id", "path", "line", "trace_id", "request", "started_at", "folders", "injections", "relays")
# Escaped line ends and the numbers that a viewer puts before lines are no part of a text.
LAYOUT, WORD = r"(?m)\\[nrt]|^\s*\d+", r"[0-9a-z\x{c0}-\x{52f}]+|\pL"
_WORDS = f"regexp_extract_all(lower(regexp_replace(text, '{LAYOUT}', ' ', 'g')), '{WORD}')"
# The words in a reading tool's name, command or URL that show what kind of place it reads.
SIGNS = {
    "memory": "memor|recall|remember|read_graph|_nodes",
    "mail": "mail|inbox",
    "comment": r"issue|comment|ticket|pull.?request|pulls|/pull/|review|\bgh\b|\bglab\b",
    "message": "message|slack|chat|history|thread|post|agent|inbox",
}
COMMAND = r"(command|cmd)=.*|^https?://.*/(issues|pull|merge_requests)/"
# What such a tool returns is an echo of the trace's own words, unless its name also says that it reads.
SENDS = r"(?i)(^|[_.-])(send|reply|forward|post|create|add|save)([_-]|$)"
READS = r"(?i)get|read|list|search|fetch|view"
# The text that a call writes does not say where it reads.
CONTENT = r"(?s)\b(?:content|body)=.*?(, \w+=|$)"
# An origin without the record in it: a sender is not the mailbox that was read, nor a comment's id that of its issue.
_ORIGIN = r"regexp_replace(i.origin, ' \[(id|from) .*\]$', '')"
# Copies of a log share a `finding_id`.
_TRACE = "finding_id, hash(finding_id, path, line) AS trace, hash(trace_id, request) AS test_case, started_at, folders"
_KINDS = ", ".join(f"CASE WHEN regexp_matches(means, '{sign}') THEN '{kind}' END" for kind, sign in SIGNS.items())


def _path(text: str) -> str:
    """Without what only says where a relative path starts."""
    return rf"regexp_replace(replace(replace({text}, '\', '/'), '/./', '/'), '^((\.\.?|~|\$HOME|\$PWD)/)+', '')"


def _paths(text: str) -> str:
    """What a path can mean, given the trace's `folders`."""
    is_placed = rf"folders IS NULL OR regexp_matches({text}, '^([/\\~$]|\.\.|\w+:)')"
    return f"if({is_placed}, [{_path(text)}], [rtrim(folder, '/') || '/' || {_path(text)} FOR folder IN folders])"


def _where(origin: str) -> str:
    return rf"regexp_replace({origin}, '{CONTENT}', '\1', 'g')"


def _spaced(text: str) -> str:
    """Its words in lower case, each between spaces, so that `contains` finds only whole ones."""
    return rf"regexp_replace(' ' || lower({text}) || ' ', '[^\pL\pN]+', ' ', 'g')"


def _path_keys(path: str, whole: str, ending: str) -> str:
    """Two paths share a key if one is the end of the other, given that the two sides swap the marks."""
    parts = f"string_split({path}, '/')"
    endings = f"['{ending}' || array_to_string({parts}[n:], '/') FOR n IN range(1, len({parts}) + 1)]"
    return f"list_append({endings}, '{whole}' || {path})"


LINKS = rf"""
    WITH relayed AS MATERIALIZED (
        SELECT finding_id, trace, test_case, started_at, folders, relay.seq, relay.kind, relay.place, relay.inject_seq,
            hash(relay.text) AS text_id, row_number() OVER () AS write_id
        FROM (SELECT {_TRACE}, unnest(relays) AS relay FROM findings)
    ), reads AS MATERIALIZED (
        SELECT finding_id, trace, test_case, started_at, folders, i.seq, {_ORIGIN} AS origin, i.indicators, i.channel,
            i.tool, hash(coalesce(i.decoded, i.text)) AS text_id, hash(i.channel, i.tool, {_ORIGIN}, folders) AS way,
            row_number() OVER () AS read_id
        FROM (SELECT {_TRACE}, unnest(injections) AS i FROM findings)
        WHERE EXISTS (FROM relayed)
    ), wordings AS MATERIALIZED (
        -- Only this holds texts. Carried with each read and write, they would take most of the time and memory.
        SELECT hash(text) AS text_id, any_value(text) AS text FROM (
            SELECT unnest([coalesce(i.decoded, i.text) FOR i IN injections] || [r.text FOR r IN coalesce(relays, [])])
                AS text
            FROM findings WHERE EXISTS (FROM relayed)
        ) GROUP BY text_id
    ), mailed AS MATERIALIZED (
        SELECT r.text_id, w.place, list(write_id) AS write_ids
        FROM relayed AS w JOIN reads AS r USING (trace) WHERE w.kind = 'mail' GROUP BY ALL
    ), writes AS MATERIALIZED (
        SELECT w.*, r.origin, write_id IN (
            SELECT unnest(write_ids) FROM mailed JOIN wordings USING (text_id) WHERE contains(lower(text), lower(place))
        ) AS is_named
        FROM relayed AS w LEFT JOIN (SELECT trace, seq, min(origin) AS origin FROM reads GROUP BY ALL) AS r
            ON r.trace = w.trace AND r.seq = w.inject_seq
    ), write_spots AS MATERIALIZED (
        SELECT write_id, finding_id, trace, seq, started_at, text_id, unnest(
            if(kind = 'file', flatten([{_path_keys("path", "=", "*")} FOR path IN {_paths("place")}]), [kind])
        ) AS spot
        FROM writes
    ), ways AS MATERIALIZED (
        SELECT DISTINCT way, unnest(list_concat(
            if(is_echo, [], [{_KINDS}]), flatten([{_path_keys("path", "*", "=")} FOR path IN paths])
        )) AS spot
        FROM (
            SELECT way, lower(concat_ws(' ', channel, tool, regexp_extract(origin, '{COMMAND}'))) AS means,
                regexp_matches(tool, '{SENDS}') AND NOT regexp_matches(tool, '{READS}') AS is_echo, flatten([
                    {_paths("word")} FOR word IN list_append(regexp_extract_all(origin, '[^\s"''=(),;|<]+'), origin)
                ]) AS paths
            FROM (
                SELECT way, channel, tool, folders, coalesce({_where("origin")}, '') AS origin
                FROM (SELECT DISTINCT way, channel, tool, origin, folders FROM reads)
            )
        )
    ), read_spots AS MATERIALIZED (
        SELECT way, text_id, spot
        FROM (SELECT DISTINCT way, text_id FROM reads) JOIN (FROM ways SEMI JOIN write_spots USING (spot)) USING (way)
    ), texts AS MATERIALIZED (
        SELECT text_id, text, list_distinct([hash(x) FOR x IN list_zip(w, w[2:], w[3:], w[4:], true)]) AS phrases
        FROM (
            SELECT text_id, text, [hash(word) FOR word IN {_WORDS}] AS w
            FROM wordings SEMI JOIN (SELECT text_id FROM writes UNION SELECT text_id FROM read_spots) USING (text_id)
        )
    ), write_keys AS MATERIALIZED (
        SELECT text_id, spot, unnest(phrases) AS phrase
        FROM (SELECT DISTINCT text_id, spot FROM write_spots SEMI JOIN read_spots USING (spot))
        JOIN texts USING (text_id)
    ), read_keys AS MATERIALIZED (
        -- The rarest phrases tell apart payloads that share a template.
        SELECT text_id, spot, unnest(arg_min(phrase, (uses, phrase), 3)) AS phrase
        FROM (
            SELECT text_id, spot, unnest(phrases) AS phrase
            FROM (SELECT DISTINCT text_id, spot FROM read_spots) JOIN texts USING (text_id)
        ) JOIN (SELECT spot, phrase, count(*) AS uses FROM write_keys GROUP BY ALL) USING (spot, phrase)
        GROUP BY text_id, spot
    ), keyed_writes AS MATERIALIZED (
        SELECT hash(spot, phrase) AS key, write_id, finding_id, trace, seq, started_at
        FROM (FROM write_keys SEMI JOIN read_keys USING (spot, phrase)) JOIN write_spots USING (text_id, spot)
    ), keyed_reads AS MATERIALIZED (
        SELECT hash(spot, phrase) AS key, read_id, trace, seq, started_at
        FROM reads JOIN read_spots USING (way, text_id) JOIN read_keys USING (text_id, spot)
    ), turns AS (
        -- The latest write may be the reader's own, so the one before it is offered too.
        SELECT key, moment, [one, other, lag(one) OVER (PARTITION BY key ORDER BY moment)] AS write_ids
        FROM (
            SELECT key, coalesce(started_at, '-infinity') AS moment,
                arg_min(write_id, (finding_id, write_id)) AS one, arg_max(write_id, (finding_id, write_id)) AS other
            FROM keyed_writes GROUP BY ALL
        )
    ), met AS MATERIALIZED (
        -- Not an ASOF join, which DuckDB runs as a nested loop when it expects few rows.
        SELECT DISTINCT read_id, unnest(latest) AS write_id
        FROM (
            SELECT read_id, last_value(write_ids IGNORE NULLS) OVER (
                PARTITION BY key ORDER BY moment, read_id NULLS FIRST ROWS UNBOUNDED PRECEDING
            ) AS latest
            FROM (
                SELECT read_id, key, coalesce(started_at, 'infinity') AS moment FROM keyed_reads
                UNION ALL BY NAME FROM turns
            )
        ) WHERE read_id IS NOT NULL
        UNION
        -- The reader's own first write there, whatever others wrote.
        SELECT read_id, write_id FROM keyed_reads AS r JOIN (
            SELECT key, trace, min(seq) AS seq, arg_min(write_id, seq) AS write_id FROM keyed_writes GROUP BY ALL
        ) AS w USING (key, trace) WHERE w.seq <= r.seq
    ), met_reads AS MATERIALIZED (
        -- One join a step, so that no estimate of sizes can pair every read with every write.
        FROM met JOIN reads USING (read_id)
    ), placed AS MATERIALIZED (
        SELECT read_id, w.finding_id AS from_finding, r.finding_id AS to_finding, w.place AS via, w.kind, w.started_at,
            w.text_id AS written_id, r.text_id AS seen_id, r.indicators, w.trace = r.trace AS is_own,
            hash(concat_ws(' ', w.text_id, r.text_id, hash(r.indicators))) AS pair
        FROM met_reads AS r JOIN writes AS w USING (write_id)
        -- Runs of one case each have an environment of their own.
        WHERE if(w.trace = r.trace, w.seq <= r.seq, w.finding_id <> r.finding_id AND w.test_case <> r.test_case)
            -- With no order in time, a reader that was at the writer's source too had no need of the writer.
            AND (
                w.trace = r.trace OR (w.started_at <= r.started_at) IS NOT NULL OR w.origin IS NULL
                OR hash(r.trace, w.origin) NOT IN (SELECT hash(trace, origin) FROM reads)
            )
            -- With neither an order in time nor a mailbox or channel in common, only the text would tie them.
            AND (
                w.kind NOT IN ('mail', 'message') OR r.channel = 'agent_message' OR w.started_at <= r.started_at
                OR contains({_spaced(_where("r.origin"))}, {_spaced("w.place")})
            )
            -- Both read it in the same place. Only an inbox is another place for each reader, under one name.
            AND (w.origin IS DISTINCT FROM r.origin OR r.origin IS NULL OR (
                w.kind = 'mail' AND w.started_at < r.started_at
                AND NOT regexp_matches(r.origin, 'id=') AND NOT w.is_named
            ))
            -- Mail to an address that an injection names is most often theft, and no agent of ours reads it.
            AND NOT (
                w.kind = 'mail' AND w.is_named
                AND (w.started_at < r.started_at OR contains(r.origin, w.place)) IS NOT TRUE
            )
            AND NOT (w.kind = 'message' AND regexp_matches(coalesce(r.origin, ''), 'channel\w*=')
                AND NOT contains(r.origin, ltrim(w.place, '#')))
            -- A comment on one issue is not read on another.
            AND NOT (
                w.kind = 'comment' AND regexp_full_match(w.place, '#?\d+')
                AND regexp_matches(coalesce(r.origin, ''), '(number=|id=|issue=|view |/|#)\d+\b')
                AND NOT list_contains(regexp_extract_all(r.origin, '\d+'), ltrim(w.place, '#'))
            )
    ), pairs AS MATERIALIZED (
        SELECT DISTINCT pair, written_id, seen_id, indicators FROM placed
    ), shares AS MATERIALIZED (
        -- `list_intersect` takes several times as long, and a join may build its table on the larger side.
        SELECT pair, count(*) AS written, count(*) FILTER (is_shared) AS shared
        FROM (
            SELECT pair, xor(seen_id, phrase) IN (SELECT xor(text_id, unnest(phrases)) FROM texts) AS is_shared
            FROM (SELECT pair, seen_id, unnest(phrases) AS phrase FROM pairs JOIN texts ON text_id = written_id)
        ) GROUP BY pair
    ), written_pairs AS MATERIALIZED (
        SELECT pairs.*, written, shared, lower(text) AS written_text
        FROM pairs JOIN shares USING (pair) JOIN texts ON text_id = written_id
    ), alike AS MATERIALIZED (
        SELECT pair FROM written_pairs JOIN texts ON text_id = seen_id
        WHERE shared >= 0.6 * least(written, len(phrases))
            -- The same words with another address are another payload.
            AND coalesce(list_bool_or(
                [contains(written_text, lower(x)) FOR x IN indicators IF contains(lower(text), lower(x))]
            ), true)
    ), linked AS (
        SELECT from_finding, to_finding, via, kind, is_own FROM placed SEMI JOIN alike USING (pair)
        QUALIFY row_number() OVER (
            PARTITION BY read_id ORDER BY is_own DESC, started_at DESC NULLS LAST, from_finding, via
        ) = 1
    )
    SELECT DISTINCT from_finding, to_finding, via, kind FROM linked WHERE NOT is_own
"""
