<clickhouse>
    <!-- The defaults suit a server: up to 1,000 idle threads, each with three open files, and 5 GiB a cache. -->
    <max_thread_pool_free_size>16</max_thread_pool_free_size>
    <max_parts_cleaning_thread_pool_size>2</max_parts_cleaning_thread_pool_size>
    <mark_cache_size>33554432</mark_cache_size>
    <index_mark_cache_size>8388608</index_mark_cache_size>
    <statistics_cache_size>8388608</statistics_cache_size>
    <!-- Every pass asks with new times, so it adds entries that are never used again. -->
    <query_condition_cache_size>524288</query_condition_cache_size>
    <merge_tree>
        <!-- Merged parts are deleted within seconds, so their replacement has to be on disk first. -->
        <min_rows_to_fsync_after_merge>1</min_rows_to_fsync_after_merge>
        <!-- Never: guard.py has them deleted once it knows that their replacement is whole. -->
        <merge_tree_clear_old_parts_interval_seconds>1000000000</merge_tree_clear_old_parts_interval_seconds>
    </merge_tree>
</clickhouse>
