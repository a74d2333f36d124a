copy (select pg_sleep(0.05)) to '/tmp/running';
