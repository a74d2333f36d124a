#include "capture/server/settings.h"

const char recorded_settings[] =
	/* Memory */
	"shared_buffers,huge_pages,huge_page_size,huge_pages_status,shared_memory_type,"
	"dynamic_shared_memory_type,temp_buffers,work_mem,hash_mem_multiplier,"
	"maintenance_work_mem,effective_cache_size,commit_timestamp_buffers,"
	"multixact_member_buffers,multixact_offset_buffers,subtransaction_buffers,"
	"transaction_buffers,serializable_buffers,"
	/* Connections and locks */
	"max_connections,superuser_reserved_connections,max_worker_processes,"
	"max_prepared_transactions,max_locks_per_transaction,max_files_per_process,"
	"deadlock_timeout,default_transaction_isolation,ssl,password_encryption,"
	"client_connection_check_interval,"
	/* WAL */
	"wal_level,fsync,synchronous_commit,wal_sync_method,full_page_writes,wal_log_hints,"
	"wal_compression,wal_init_zero,wal_recycle,wal_buffers,wal_writer_delay,"
	"wal_writer_flush_after,wal_segment_size,wal_block_size,commit_delay,commit_siblings,"
	"archive_mode,synchronous_standby_names,summarize_wal,track_commit_timestamp,"
	"wal_consistency_checking,"
	/* Checkpoints and writing */
	"checkpoint_timeout,checkpoint_completion_target,checkpoint_flush_after,max_wal_size,"
	"min_wal_size,bgwriter_delay,bgwriter_lru_maxpages,bgwriter_lru_multiplier,"
	"bgwriter_flush_after,backend_flush_after,"
	/* Reading */
	"block_size,data_checksums,effective_io_concurrency,io_method,io_workers,"
	"io_combine_limit,io_max_concurrency,debug_io_direct,default_toast_compression,"
	"default_table_access_method,"
	/* Vacuum */
	"autovacuum,autovacuum_naptime,autovacuum_max_workers,autovacuum_vacuum_threshold,"
	"autovacuum_vacuum_scale_factor,autovacuum_vacuum_insert_threshold,"
	"autovacuum_analyze_scale_factor,autovacuum_vacuum_cost_delay,"
	"autovacuum_vacuum_cost_limit,vacuum_cost_delay,old_snapshot_threshold,"
	/* Planner */
	"jit,jit_above_cost,plan_cache_mode,random_page_cost,seq_page_cost,"
	"default_statistics_target,max_parallel_workers,max_parallel_workers_per_gather,"
	"parallel_setup_cost,force_parallel_mode,debug_parallel_query,enable_seqscan,"
	"enable_indexscan,enable_indexonlyscan,enable_bitmapscan,enable_hashjoin,"
	"enable_mergejoin,enable_nestloop,enable_sort,enable_hashagg,enable_memoize,"
	"enable_partition_pruning,"
	/* Statistics and logging */
	"track_activities,track_counts,track_io_timing,track_wal_io_timing,track_functions,"
	"compute_query_id,update_process_title,log_statement,log_duration,"
	"log_min_duration_statement,log_connections,log_disconnections,log_lock_waits,"
	"log_destination,logging_collector,pg_stat_statements.track,"
	"pg_stat_statements.track_planning,auto_explain.log_min_duration,"
	"auto_explain.log_analyze,"
	/* Build and start-up */
	"debug_assertions,debug_discard_caches,server_encoding,shared_preload_libraries,"
	"session_preload_libraries,local_preload_libraries";
