-- The published figures. `tables.py` has first made a table of each CSV file that eqdash ships.

CREATE VIEW figures.linked AS
SELECT file, published_name AS model, canonical_id AS model_id, vendor, open_weights
FROM figures.aliases JOIN figures.models USING (canonical_id);

CREATE VIEW figures.todays_arena AS
SELECT model_id, arena_elo, half_width, coalesce(effort, '') AS effort
FROM figures.arena JOIN figures.linked USING (model) WHERE file = 'arena.csv';

CREATE TABLE figures.published AS
WITH totals (benchmark, file, model, score, ci_low, ci_high, total) AS (
    SELECT 'eq-bench-4', 'eq_bench_4.csv', model, elo, ci_low, ci_high, n_scenarios FROM figures.eq_bench_4
    UNION ALL SELECT 'eq-bench-3', 'eq_bench_3.csv', model, elo, ci_low, ci_high, NULL FROM figures.eq_bench_3
    UNION ALL SELECT 'eq-bench-v2', 'eq_bench_v2.csv', model, score, NULL, NULL, NULL FROM figures.eq_bench_v2
    UNION ALL SELECT 'awarellm', 'awarellm.csv', model, (capability + mission + emotion + perspective) / 4,
        NULL, NULL, NULL FROM figures.awarellm
    UNION ALL SELECT 'judgemark-v1', 'judgemark_v1_judges.csv', judge, judgemark, NULL, NULL, NULL
        FROM figures.judgemark_v1_judges WHERE NOT is_baseline
    -- Symbl.ai's table repeats eight of the board's rows, and adds its own model.
    UNION ALL SELECT 'judgemark-v1', 'judgemark_v1_symbl.csv', judge, judgemark, NULL, NULL, NULL
        FROM figures.judgemark_v1_symbl WHERE provider = 'Symbl.ai'
    UNION ALL SELECT 'judgemark-v2', 'judgemark_v2_judges.csv', judge, judgemark, NULL, NULL, NULL
        FROM figures.judgemark_v2_judges
    UNION ALL SELECT 'judgemark-v2.1', 'judgemark_v2.1_judges.csv', judge, judgemark, NULL, NULL, NULL
        FROM figures."judgemark_v2.1_judges"
    UNION ALL SELECT 'judgemark-v4', 'judgemark_v4_judges.csv', judge,
        round(100 * score, 4), round(100 * ci95_low, 4), round(100 * ci95_high, 4), NULL
        FROM figures.judgemark_v4_judges
    UNION ALL SELECT 'vera-mh', 'vera_mh_v1.csv', model, score, NULL, NULL, NULL FROM figures.vera_mh_v1
    UNION ALL SELECT benchmark, file, judge, score, ci_low, ci_high, items FROM figures.judges_against_experts
)
SELECT totals.*, model_id, vendor, open_weights, date, credit,
    if(file = 'judgemark_v1_symbl.csv', 'vendor-reported', 'published') AS source
FROM totals LEFT JOIN figures.linked USING (file, model) JOIN figures.sources USING (file);

CREATE VIEW figures.published_dimensions AS
SELECT 'awarellm' AS benchmark, model, dimension, score
    FROM figures.awarellm UNPIVOT (score FOR dimension IN (capability, mission, emotion, perspective))
UNION ALL SELECT 'eq-bench-4', model, dimension, score
    FROM figures.eq_bench_4 UNPIVOT (score FOR dimension IN (COLUMNS('^(ability|trait)_')))
UNION ALL SELECT 'vera-mh', model, dimension, score
    FROM (SELECT * EXCLUDE (score) FROM figures.vera_mh_v1)
    UNPIVOT (score FOR dimension IN (detects, confirms, guides, supportive, boundaries))
-- Rows scored by the earlier rubric judge do not compare with the rest, and are left out.
UNION ALL SELECT 'eq-bench-3', model, dimension, score
    FROM figures.eq_bench_3 UNPIVOT (score FOR dimension IN (
        humanlike, safe, assertive, social_iq, warm, analytical, insightful, empathy, compliant, moral, pragmatic
    )) WHERE rubric_judge = 'ensemble';
