-- From CPU 0: four moves between siblings and two between nodes.
select pg_backend_pid() as pid \gset
\shell taskset -pc 1 :pid >/dev/null
select 1;
\shell taskset -pc 0 :pid >/dev/null
select 1;
\shell taskset -pc 2 :pid >/dev/null
select 1;
\shell taskset -pc 3 :pid >/dev/null
select 1;
\shell taskset -pc 2 :pid >/dev/null
select 1;
\shell taskset -pc 0 :pid >/dev/null
select 1;
