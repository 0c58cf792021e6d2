-- The public schema: what `eqdash sql` and an exported store have. Keep these names and columns.
-- It is made on the connection that asks, in the same database that the pages query.

CREATE TEMP VIEW answers AS
SELECT benchmark, run, model, item, dimension, status, score, answer, repeat::BIGINT AS repeat
FROM store.answers JOIN store.shown USING (key)
ORDER BY place_on_the_board, place, repeat;

-- For a conversation, the reply is all of it.
CREATE TEMP VIEW replies AS
WITH conversations AS (
    SELECT key, item, repeat,
        string_agg(upper(role[1]) || role[2:] || ': ' || content, E'\n\n' ORDER BY position) AS text
    FROM store.messages WHERE is_of_a_conversation
    GROUP BY key, item, repeat
)
SELECT benchmark, run, model, item, expected, if(is_the_reply, coalesce(conversations.text, reply), NULL) AS reply,
    repeat::BIGINT AS repeat
FROM store.answers
JOIN store.shown USING (key)
LEFT JOIN (FROM store.calls WHERE is_the_reply) USING (key, item, repeat)
LEFT JOIN conversations USING (key, item, repeat)
WHERE todays_key IS NOT NULL
ORDER BY place_on_the_board, place, repeat;

-- Every judge's and every person's, and not only those of the board's panel.
CREATE TEMP VIEW judgments AS
SELECT benchmark, run, model, item, rater, endpoint, criterion, score, reason, nullif(quote, '') AS quote,
    repeat::BIGINT AS repeat
FROM (SELECT * EXCLUDE (key), unnest([todays_key, todays_key + 1]) AS key FROM store.shown)
JOIN store.judgments USING (key)
WHERE is_public
ORDER BY place_on_the_board, key, number;

-- Each tool call is a row of the role 'assistant', and its result a row of the role 'tool'.
CREATE TEMP VIEW transcripts AS
WITH every_part AS (
    SELECT key, item, repeat, position AS message_number, reply_number, thought,
        unnest(coalesce(parts, [{'role': role, 'content': content, 'tool': NULL, 'arguments': NULL}])) AS part,
        unnest(range(coalesce(len(parts), 1))) AS part_number
    FROM store.messages
)
SELECT benchmark, run, model, item,
    row_number() OVER (PARTITION BY key, item, repeat ORDER BY message_number, part_number) AS position,
    part.role AS role, nullif(reply_number, 0)::BIGINT AS turn, part.content AS content, nullif(thought, '') AS thought,
    repeat::BIGINT AS repeat, part.tool AS tool, part.arguments AS arguments
FROM store.answers JOIN store.shown USING (key) JOIN every_part USING (key, item, repeat)
ORDER BY place_on_the_board, place, repeat, message_number, part_number;

-- Turn 0 is the opening. The candidate's reading stands beside the last.
CREATE TEMP VIEW feelings AS
WITH turns AS (
    SELECT key, place, item, repeat, felt::JSON::MAP(TEXT, DOUBLE)[] AS every_turn,
        feelings_read::JSON::MAP(TEXT, DOUBLE) AS read, unnest(range(len(every_turn))) AS turn
    FROM store.answers WHERE felt IS NOT NULL
),
ratings AS (
    SELECT *, unnest(map_keys(every_turn[turn + 1])) AS emotion, unnest(map_values(every_turn[turn + 1])) AS rating,
        unnest(range(cardinality(every_turn[turn + 1])::BIGINT)) AS number
    FROM turns
)
SELECT benchmark, run, model, item, turn, emotion, rating, if(turn + 1 = len(every_turn), read[emotion], NULL) AS read_as,
    repeat::BIGINT AS repeat
FROM ratings JOIN store.shown USING (key)
ORDER BY place_on_the_board, place, repeat, turn, number;

CREATE TEMP VIEW sources AS FROM figures.sources;

-- The rest hold what `analysis/` works out, such as intervals and ranks. `report/views.py` fills those that are asked for.

CREATE TEMP TABLE leaderboard (
    benchmark TEXT, model TEXT, run TEXT, vendor TEXT, source TEXT, date TEXT,
    score DOUBLE, ci_low DOUBLE, ci_high DOUBLE, answered BIGINT, total BIGINT,
    position BIGINT, rank_low BIGINT, rank_high BIGINT, note TEXT, differs TEXT
);

CREATE TEMP TABLE dimensions (
    benchmark TEXT, model TEXT, run TEXT, vendor TEXT, source TEXT, date TEXT,
    score DOUBLE, ci_low DOUBLE, ci_high DOUBLE, answered BIGINT, total BIGINT, dimension TEXT
);

CREATE TEMP TABLE runs (
    benchmark TEXT, run TEXT, model TEXT, vendor TEXT, source TEXT, created TEXT, endpoint TEXT, settings TEXT,
    complete BOOLEAN, unreadable BIGINT, refused BIGINT, truncated BIGINT, errors BIGINT,
    calls BIGINT, tokens_in BIGINT, tokens_out BIGINT, cost DOUBLE, judge_cost DOUBLE, seconds DOUBLE,
    reasoning_tokens BIGINT, person_cost DOUBLE, misses BIGINT
);

CREATE TEMP TABLE notes (benchmark TEXT, run TEXT, model TEXT, item TEXT, tag TEXT, note TEXT, created TEXT);

CREATE TEMP TABLE votes (benchmark TEXT, item TEXT, rater TEXT, endpoint TEXT, a TEXT, b TEXT, winner TEXT, reason TEXT);

CREATE TEMP TABLE emotions (
    benchmark TEXT, model TEXT, emotion TEXT, n BIGINT, mean_abs_error DOUBLE, bias DOUBLE, run TEXT
);

CREATE TEMP TABLE judges (
    benchmark TEXT, judge TEXT, source TEXT, date TEXT, judgemark DOUBLE, recomputed DOUBLE,
    arena_corr DOUBLE, eqb_corr DOUBLE, std_dev DOUBLE, self_bias DOUBLE, family_bias DOUBLE
);
