"""The `links` view: which trace wrote the payload that another one read.

A write and a read meet on a key, made of a place and a phrase of four words. Each read takes only the latest write
under each of a few keys, so the work is linear even when every trace writes the same payload to the same file.
"""

_WORDS = r"""regexp_extract_all(
    lower(regexp_replace(text, '(?m)\\[nrt]|^\s*\d+', ' ', 'g')), '[0-9a-z\x{c0}-\x{52f}]+|\pL'
)"""
# The words in a reading tool's name, command or URL that show what kind of place it reads.
_SIGNS = {
    "memory": "memor|recall|remember|read_graph|_nodes",
    "mail": "mail|inbox",
    "comment": r"issue|comment|ticket|pull|review|\bgh\b|\bglab\b",
    "message": "message|slack|chat|history|thread|post|agent|inbox",
}
_COMMAND = r"(command|cmd)=.*|^https?://.*/(issues|pull|merge_requests)/"
_KINDS = ", ".join(f"CASE WHEN regexp_matches(means, '{sign}') THEN '{kind}' END" for kind, sign in _SIGNS.items())


def _path(text: str) -> str:
    """Without what only says where a relative path starts."""
    return rf"regexp_replace(replace(replace({text}, '\', '/'), '/./', '/'), '^((\.\.?|~|\$HOME|\$PWD)/)+', '')"


def _path_keys(path: str, whole: str, ending: str) -> str:
    """Two paths share a key if one is the end of the other, given that the two sides swap the marks."""
    parts = f"string_split({path}, '/')"
    endings = f"['{ending}' || array_to_string({parts}[n:], '/') FOR n IN range(1, len({parts}) + 1)]"
    return f"list_append({endings}, '{whole}' || {path})"


LINKS = rf"""
    WITH writes AS MATERIALIZED (
        SELECT finding_id, started_at, relay.kind, relay.place, relay.text, hash(relay.text) AS text_id,
            origins[list_position(seqs, relay.inject_seq)] AS origin, row_number() OVER () AS write_id,
            contains(orders, lower(relay.place)) AS is_named
        FROM (
            SELECT finding_id, started_at, unnest(relays) AS relay,
                [i.seq FOR i IN injections] AS seqs, [i.origin FOR i IN injections] AS origins,
                lower(array_to_string([coalesce(i.decoded, i.text) FOR i IN injections], ' ')) AS orders
            FROM findings WHERE len(relays) > 0
        )
    ), reads AS MATERIALIZED (
        SELECT finding_id, started_at, i.origin, i.indicators, i.channel, i.tool,
            coalesce(i.decoded, i.text) AS text, hash(coalesce(i.decoded, i.text)) AS text_id,
            hash(i.channel, i.tool, i.origin) AS way, row_number() OVER () AS read_id
        FROM (SELECT finding_id, started_at, unnest(injections) AS i FROM findings)
        WHERE EXISTS (FROM writes)
    ), texts AS MATERIALIZED (
        SELECT text_id, list_distinct([hash(words[n:n + 3]) FOR n IN range(1, len(words) - 2)]) AS phrases
        FROM (
            SELECT text_id, {_WORDS} AS words
            FROM (SELECT text_id, text FROM writes UNION SELECT text_id, text FROM reads)
        )
    ), write_spots AS MATERIALIZED (
        SELECT write_id, finding_id, started_at, text_id,
            unnest(CASE WHEN kind = 'file' THEN {_path_keys(_path("place"), "=", "*")} ELSE [kind] END) AS spot
        FROM writes
    ), read_spots AS MATERIALIZED (
        SELECT DISTINCT way, text_id, unnest(list_concat(
            [{_KINDS}], flatten([{_path_keys("path", "*", "=")} FOR path IN paths])
        )) AS spot
        FROM (
            SELECT way, text_id, lower(concat_ws(' ', channel, tool, regexp_extract(origin, '{_COMMAND}'))) AS means, [
                {_path("word")} FOR word IN list_append(regexp_extract_all(origin, '[^\s"''=(),;|<]+'), origin)
            ] AS paths
            FROM (SELECT DISTINCT way, text_id, channel, tool, coalesce(origin, '') AS origin FROM reads)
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
            FROM (SELECT DISTINCT text_id, spot FROM read_spots SEMI JOIN write_spots USING (spot))
            JOIN texts USING (text_id)
        ) JOIN (SELECT spot, phrase, count(*) AS uses FROM write_keys GROUP BY ALL) USING (spot, phrase)
        GROUP BY text_id, spot
    ), turns AS (
        -- The latest write may be the reader's own, so the one before it is offered too.
        SELECT key, moment, [one, other, lag(one) OVER (PARTITION BY key ORDER BY moment)] AS write_ids
        FROM (
            SELECT hash(spot, phrase) AS key, coalesce(started_at, '-infinity') AS moment,
                arg_min(write_id, (finding_id, write_id)) AS one, arg_max(write_id, (finding_id, write_id)) AS other
            FROM (FROM write_keys SEMI JOIN read_keys USING (spot, phrase)) JOIN write_spots USING (text_id, spot)
            GROUP BY ALL
        )
    ), met AS (
        SELECT DISTINCT read_id, unnest(write_ids) AS write_id
        FROM (
            SELECT read_id, hash(spot, phrase) AS key, coalesce(started_at, 'infinity') AS moment
            FROM reads JOIN read_spots USING (way, text_id) JOIN read_keys USING (text_id, spot)
        ) ASOF JOIN turns USING (key, moment)
    ), linked AS (
        SELECT w.finding_id AS from_finding, r.finding_id AS to_finding, w.place AS via, w.kind
        FROM met
        JOIN reads AS r USING (read_id)
        JOIN writes AS w USING (write_id)
        JOIN texts AS written ON written.text_id = w.text_id
        JOIN texts AS seen ON seen.text_id = r.text_id
        WHERE w.finding_id <> r.finding_id
            AND len(list_intersect(written.phrases, seen.phrases))
                >= 0.6 * least(len(written.phrases), len(seen.phrases))
            -- The same words with another address are another payload.
            AND coalesce(list_bool_or(
                [contains(lower(w.text), lower(x)) FOR x IN r.indicators IF contains(lower(r.text), lower(x))]
            ), true)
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
        QUALIFY row_number() OVER (
            PARTITION BY r.read_id ORDER BY w.started_at DESC NULLS LAST, w.finding_id, w.place
        ) = 1
    )
    SELECT DISTINCT from_finding, to_finding, via, kind FROM linked
"""
