-- A condition on `events`: the lines before a time that no later slot needs. A run is deleted whole or not at all,
-- since half of one would be placed and judged anew. `kept_runs` and `kept_streams` come from the files of those names.
hour <= {before:DateTime64(6, 'UTC')} AND occurred_at < {before:DateTime64(6, 'UTC')} AND multiIf(
    is_context, true,
    toUnixTimestamp64Micro(occurred_at) >= transform(job, {jobs:Array(String)}, {cuts:Array(Int64)}, {cut:Int64}),
        false,
    event = 'run_dispatched', ifNull(scheduled_for < {before:DateTime64(6, 'UTC')}, true),
    run_id != '', cityHash64(job, run_id) NOT IN {kept_runs:Array(UInt64)},
    toUnixTimestamp64Micro(occurred_at)
        < transform(cityHash64(job, tenant), {kept_streams:Array(UInt64)}, {kept_from:Array(Int64)}, {cut:Int64}))
