\set aid random(1, 100000)
select abalance from pgbench_accounts where aid = :aid;
-- Lets both CPUs fall asleep before each wake-up.
\sleep 5 ms
