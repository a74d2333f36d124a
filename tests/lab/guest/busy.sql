select count(*) from pgbench_accounts where aid < 20000 and abalance = bid;
