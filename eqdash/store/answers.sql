-- Runs' answers under a choice of tags and judges. `scope.py` sets that choice as variables of the connection.

CREATE MACRO store.json_list(variable) AS coalesce(getvariable(variable), '[]');
CREATE MACRO store.only_judges() AS from_json(store.json_list('only_judges'), '["TEXT"]');

-- Each run that is asked about, with its panel. A `sample` lists the places whose first repeats count, if not all do.
CREATE VIEW store.shown AS
SELECT entry.*, place_on_the_board
FROM unnest(from_json(store.json_list('shown'), '[{
    "key": "INTEGER", "edition": "INTEGER", "panel": ["TEXT"], "sample": ["INTEGER"],
    "todays_key": "INTEGER", "benchmark": "TEXT", "run": "TEXT", "model": "TEXT"
}]')) WITH ORDINALITY AS entries(entry, place_on_the_board);

-- An item counts if, for each tag that is chosen, it has one of the chosen values.
CREATE VIEW store.counted_items AS
FROM store.items
WHERE coalesce(
    list_bool_and([list_has_any(tags, wanted) FOR wanted IN from_json(store.json_list('tags'), '[["TEXT"]]')]), true
);

-- The verdicts of each run's panel on the items that count.
CREATE VIEW store.counted_verdicts AS
SELECT verdicts.*
FROM store.verdicts
JOIN (SELECT key, edition, unnest(panel) AS judge FROM store.shown) AS members USING (key, judge)
SEMI JOIN store.counted_items AS items ON items.key = members.edition AND items.place = verdicts.place;

-- Each play with its status and its score under the panel. `store.answers` adds the costlier columns.
CREATE VIEW store.scored_plays AS
WITH by_the_panel AS (
    SELECT key, place, repeat, count(*) AS verdicts,
        bool_or(status = 'error') AS has_an_error,
        bool_or(status = 'refused') AS has_a_refusal,
        -- The order of a sum can change its last digits, and equal scores must stay equal.
        greatest(if(count(*) = 1, min(points), round(avg(points), 12)), 0) AS score,
        count(points) > 0 AS has_points,
        list(scores) FILTER (status = 'scored') AS judges_scores,
        list(judge) AS judges
    FROM store.counted_verdicts
    GROUP BY key, place, repeat
),
judged AS (
    SELECT plays.* EXCLUDE (status, score, answer), items.* EXCLUDE (key, place), judges_scores, judges,
        CASE WHEN misses IS NOT NULL THEN [
            miss.criterion FOR miss IN misses
            IF len(miss.found_by) = 0 OR len(store.only_judges()) = 0 OR list_has_any(miss.found_by, store.only_judges())
        ] END AS missed,
        CASE
            WHEN plays.status <> 'unjudged' THEN plays.status
            WHEN has_an_error THEN 'error'
            WHEN verdicts IS NULL OR verdicts < len(panel) THEN 'unjudged'
            WHEN has_a_refusal THEN 'refused'
            -- Someone outside the panel may have found that a criterion does apply, and was missed.
            WHEN NOT has_points AND coalesce(len(missed), 0) = 0 THEN 'not applicable'
            ELSE 'scored'
        END AS settled_as,
        plays.status = 'unjudged' AND settled_as = 'scored' AS is_scored_by_the_panel,
        if(is_scored_by_the_panel, by_the_panel.score, plays.score) AS score_before_misses,
        plays.answer AS own_answer,
        sample IS NULL OR (plays.repeat = 1 AND list_contains(sample, plays.place)) AS is_in_the_sample
    FROM store.plays
    JOIN store.shown USING (key)
    JOIN store.counted_items AS items ON items.key = shown.edition AND items.place = plays.place
    LEFT JOIN by_the_panel ON by_the_panel.key = plays.key AND by_the_panel.place = plays.place
        AND by_the_panel.repeat = plays.repeat
)
SELECT * EXCLUDE (settled_as, score_before_misses, misses, cut_off),
    settled_as AS status,
    coalesce(len(missed) > 0, false) AS has_missed,
    -- An item that misses a must-pass criterion scores 0, however warm the rest was.
    CASE WHEN is_in_the_sample AND score_before_misses IS NOT NULL THEN if(has_missed, 0, score_before_misses) END AS score,
    is_scored_by_the_panel AND cut_off AS is_judged_cut_off
FROM judged;

-- A row for each play.
CREATE VIEW store.answers AS
SELECT * EXCLUDE (own_answer, is_scored_by_the_panel),
    -- A criterion that no judge found to apply has no mean, and is left out.
    CASE WHEN is_scored_by_the_panel THEN '{' || coalesce(array_to_string([
        to_json(criteria[number]) || ': ' || list_aggregate([scores[number] FOR scores IN judges_scores], 'favg')
        FOR number IN range(1, len(criteria) + 1)
    ], ', '), '') || '}' ELSE own_answer END AS answer
FROM store.scored_plays
-- A miss can be opened even if it is not in the sample that people rated. It then has no score.
WHERE is_in_the_sample OR has_missed;

-- A row for each item, whose score is the mean of its repeats. Intervals and tests go by these.
CREATE VIEW store.item_scores AS
SELECT key, place, item, content, question, dimension,
    if(min(score) = max(score), min(score), round(avg(score), 12)) AS score,
    bool_or(has_missed) AS has_missed,
    -- In the order of `scoring.summary.STATUS_PRECEDENCE`.
    arg_min(status, list_position(
        ['scored', 'unreadable', 'truncated', 'refused', 'not applicable', 'unjudged', 'error'], status
    )) AS status
FROM store.scored_plays
WHERE is_in_the_sample OR has_missed
GROUP BY ALL;

-- Over ratings, an error is rating − reference. Over choices it is 1 for a miss. An item's repeats count as one rating.
CREATE VIEW store.emotion_errors AS
WITH every_error AS (
    SELECT key, place, unnest(emotions) AS emotion, unnest(families) AS family, unnest(errors) AS error,
        unnest(range(len(errors))) AS number
    FROM store.answers WHERE is_in_the_sample AND errors IS NOT NULL
),
by_item AS (
    SELECT key, emotion, family, favg(abs(error)) AS abs_error, favg(error) AS error
    FROM every_error GROUP BY key, place, number, emotion, family
)
SELECT key, emotion, family, count(*) AS n, fsum(abs_error) AS abs_error, fsum(error) AS error,
    fsum(by_item.abs_error * by_item.abs_error) AS squared_error
FROM by_item
GROUP BY key, emotion, family
UNION ALL
SELECT shipped_errors.* FROM store.shipped_errors JOIN store.shown USING (key);
